package replay

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (r *replayer) createSequence(s *pg.CreateSeqStmt) {
	if sequence := r.createRelation(s.Sequence, catalog.Sequence, s.IfNotExists); sequence != nil {
		r.setSequenceOptions(sequence, s.Options)
		r.did("CREATE SEQUENCE", "sequence", sequence.ID)
	}
}

func (r *replayer) alterSequence(s *pg.AlterSeqStmt) {
	if sequence := r.alteredRelation(s.Sequence, pg.ObjectType_OBJECT_SEQUENCE, s.MissingOk); sequence != nil {
		r.setSequenceOptions(sequence, s.Options)
	}
}

func (r *replayer) setSequenceOptions(sequence *catalog.Relation, options []*pg.Node) {
	switch names := sqlast.Option(options, "owned_by").GetArg().GetList().GetItems(); len(names) {
	case 0:
	case 1: // NONE
		set(r, &sequence.OwnedBy, catalog.Use{})
	default:
		table, name := r.partName(names)
		r.ownSequence(table, r.column(table, name), sequence)
	}
}

func (r *replayer) ownSequence(table *catalog.Relation, column *catalog.Column, sequence *catalog.Relation) {
	set(r, &sequence.OwnedBy, catalog.Use{Object: table.ID, Column: column.Number})
	r.link(sequence.ID, table.ID)
}

// addOwnedSequence makes the sequence of a serial or identity column. given may be its name.
func (r *replayer) addOwnedSequence(table *catalog.Relation, column *catalog.Column, given []*pg.Node) *catalog.Relation {
	_, name := sqlast.SplitName(given)
	if name == "" {
		name = chooseName(table.Name, []string{column.Name}, "seq", r.relationNameTaken)
	}
	sequence := r.createRelation(&pg.RangeVar{Schemaname: table.Name.Schema, Relname: name}, catalog.Sequence, false)
	r.setRelationOwner(sequence, table.Owner)
	r.ownSequence(table, column, sequence)
	return sequence
}

// ownedSequences lists the sequences that go with a column, or for 0 with any column.
func (r *replayer) ownedSequences(table *catalog.Relation, column int) []*catalog.Relation {
	var owned []*catalog.Relation
	for _, id := range r.Users[table.ID] {
		if s := r.relations[id]; s != nil && s.OwnedBy.Object == table.ID && (column == 0 || s.OwnedBy.Column == column) {
			owned = append(owned, s)
		}
	}
	return owned
}
