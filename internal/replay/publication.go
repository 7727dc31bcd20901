package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

func (r *replayer) createPublication(s *pg.CreatePublicationStmt) {
	r.claimPublicationName(s.Pubname)
	publication := &catalog.Publication{Name: s.Pubname, AllTables: s.ForAllTables, CreatedAt: r.at}
	put(r, r.Catalog.Publications, s.Pubname, publication)
	r.publish(publication, s.Pubobjects, true)
}

func (r *replayer) claimPublicationName(name string) {
	if old := r.Catalog.Publications[name]; old != nil {
		refuseDuplicate(global("publication", name), old.CreatedAt, duplicateObject, `publication "%s" already exists`, name)
	}
}

// publication returns one that a statement needs, or nil.
func (r *replayer) publication(name string) *catalog.Publication {
	if r.Catalog.Publications[name] == nil {
		r.missing(global("publication", name), undefinedObject, `publication "%s" does not exist`, name)
	}
	return r.Catalog.Publications[name]
}

func (r *replayer) alterPublication(s *pg.AlterPublicationStmt) {
	publication := r.publication(s.Pubname)
	if publication == nil || len(s.Pubobjects) == 0 {
		return
	}
	if publication.AllTables {
		refuse(global("publication", s.Pubname), notInPrerequisiteState, `publication "%s" is defined as FOR ALL TABLES`, s.Pubname)
	}
	if s.Action == pg.AlterPublicationAction_AP_SetObjects {
		set(r, &publication.Tables, nil)
		set(r, &publication.Schemas, nil)
	}
	r.publish(publication, s.Pubobjects, s.Action != pg.AlterPublicationAction_AP_DropObjects)
}

// publish adds tables and schemas, or if adding is false removes them.
func (r *replayer) publish(p *catalog.Publication, objects []*pg.Node, adding bool) {
	before := p.Tables
	for _, node := range objects {
		object := node.GetPublicationObjSpec()
		if object.Pubtable == nil {
			schema := r.newName(object.Name, "").Schema
			if pull(r, &p.Schemas, is(schema)); adding {
				push(r, &p.Schemas, schema)
			}
			continue
		}
		table := r.relation(object.Pubtable.Relation)
		subject := partOf(table, "publication", p.Name)
		switch member := slices.Contains(before, table.Name); {
		case adding && member:
			refuseDuplicate(subject, p.CreatedAt, duplicateObject, `relation "%s" is already member of publication "%s"`, table.Name.Name, p.Name)
		case adding && !table.IsTable():
			refuse(subject, invalidParameterValue, `cannot add relation "%s" to publication`, table.Name.Name)
		case !adding && !member:
			r.missing(subject, undefinedObject, `relation "%s" is not part of the publication`, table.Name.Name)
		}
		for _, each := range r.family(table, object.Pubtable.Relation.Inh && table.Kind != catalog.PartitionedTable) {
			if pull(r, &p.Tables, is(each.Name)); adding {
				push(r, &p.Tables, each.Name)
			}
		}
	}
}
