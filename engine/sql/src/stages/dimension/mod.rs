//! The Slowly Changing Dimension processor.

mod history;

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, Role};

use self::history::Tracking;
use crate::dialect::{Column, Dialect};
use crate::fault::{Fault, Result};
use crate::plan::{Item, JoinKind, LEFT, Layout, RIGHT, Relation, matching, of_side};
use crate::planner::Planner;
use crate::stage::{Inputs, Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Only a change has it, and so it tells the rows of a join that have one.
const PLACE: &str = "millrace_change";

/// Applies changes to a dimension: in place (type 1), or as new versions of its rows (type 2).
///
/// The first link is the dimension, whose columns the output has, and the second is the changes. Several changes to one
/// key count in the order in which they arrive, unless they say when they took effect. In type 2, a change that leaves
/// the current version as it is makes no new one. Follow it with a destination that overwrites the dimension, or send
/// only the rows that change to a Table that merges.
#[derive(Form)]
pub struct SlowlyChangingDimension {
    /// Whether history is kept.
    #[setting(label = "Type", tab = "Dimension", default = "2")]
    kind: Kind,
    /// The columns that tell which thing a row is about.
    #[setting(required)]
    keys: Vec<ColumnName>,
    /// Which rows come out.
    #[setting(default = "all")]
    output: Output,
    /// Whether a null in a change leaves the dimension's value as it is.
    nulls_keep_values: bool,
    /// Otherwise it is a fault if the changes have a column that the dimension lacks.
    #[setting(advanced)]
    ignore_extra_columns: bool,
    #[setting(flatten, tab = "History", when(kind = "2"))]
    tracking: Tracking,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Kind {
    #[choice(value = "1", label = "Type 1: change rows in place")]
    Overwriting,
    #[choice(value = "2", label = "Type 2: keep each version")]
    Versioned,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Output {
    #[choice(label = "The whole dimension")]
    All,
    #[choice(label = "Only rows that are new or changed")]
    Changed,
}

/// The two inputs, fitted to each other.
struct Sides<'a> {
    dimension: &'a Stream,
    /// With the dimension's names and types.
    changes: Relation,
    keys: Vec<String>,
    /// The other columns that changes set.
    values: Vec<String>,
    nulls_keep_values: bool,
    is_whole: bool,
}

impl SqlStage for SlowlyChangingDimension {
    const ABOUT: About = about(
        "slowly_changing_dimension",
        "Slowly Changing Dimension",
        Role::Processor,
        icondata_lu::LuHistory,
        &[
            "com_streamsets_pipeline_spark_processor_scd_SCDDProcessor",
            "com_streamsets_transformer_snowpark_processor_scd_ScdDProcessor",
        ],
    );
    const INPUTS: Inputs = Inputs::Named(&["dimension", "changes"]);

    fn translate(from: &mut Translation) {
        from.under(&["conf."], |from| {
            from.choice("kind", "scdType", "TYPE_2", &[("TYPE_1", "1"), ("TYPE_2", "2")]);
            from.list("keys", "naturalKeyColumns");
            from.set("output", if from.get_flag("outputFullMasterData", false) { "all" } else { "changed" });
            from.flag("nulls_keep_values", "copyNullsFromOriginal", false);
            let extra = ["extraColumnMode", "newValuesBehavior"];
            match from.get_text(extra, "DROP").as_str() {
                "DROP" | "REMOVE" => from.set("ignore_extra_columns", true),
                "ERROR" | "FAIL" => {}
                _ => from.unsupported("Adding the columns of changes to a dimension", extra),
            }
            if !from.get_flag("type2ForAllChanges", true) {
                from.unsupported(
                    "Versions for only some columns of a dimension",
                    ["type2IncludeFields", "type2ExcludeFields"],
                );
            }
            Tracking::translate(from);
        });
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let ([dimension, changes], dialect) = (inputs, planner.dialect) else {
            return Err(Fault::at("inputs", "Link exactly two stages to it."));
        };
        let (keys, tracked) = (dimension.names(&self.keys, "keys")?, self.tracking.find(dimension, changes)?);
        changes.names(&self.keys, "keys")?;
        let (mut items, mut values) = (vec![tracked.time_of_change(dialect)], Vec::new());
        for column in &changes.columns {
            match dimension.find(&column.name) {
                Some(own) if tracked.has(own) => {}
                Some(own) => {
                    items.push(Item::new(dialect.fitted(column, own), &own.name));
                    values.extend((!keys.contains(&own.name)).then(|| own.name.clone()));
                }
                None if self.ignore_extra_columns || tracked.effective == Some(column) => {}
                None => {
                    let message =
                        format!("The dimension has no column `{}`. Remove it, or ignore extra columns.", column.name);
                    return Err(Fault::at("ignore_extra_columns", message));
                }
            }
        }
        let (changes, is_whole) = (changes.relation.select(items), self.output == Output::All);
        let sides = Sides { dimension, changes, keys, values, nulls_keep_values: self.nulls_keep_values, is_whole };
        Ok(if self.kind == Kind::Overwriting { sides.overwritten() } else { tracked.versioned(&sides)? }.into())
    }
}

impl Sides<'_> {
    fn overwritten(&self) -> Relation {
        let dialect = self.changes.dialect;
        let latest = self.changes.numbered(PLACE, &self.keys, &[], true).filter(format!("{} = 1", dialect.name(PLACE)));
        let item = |column: &Column| {
            let (old, new) = (of_side(LEFT, &column.name, dialect), self.changed(column, dialect));
            Item::new(
                format!("CASE WHEN {} IS NULL THEN {old} ELSE {new} END", of_side(RIGHT, PLACE, dialect)),
                &column.name,
            )
        };
        let (kind, items) = (
            if self.is_whole { JoinKind::Full } else { JoinKind::Right },
            self.dimension.columns.iter().map(item).collect(),
        );
        let rows = self.dimension.relation.join(&latest, kind, matching(&self.keys, dialect), items);
        rows.laid_out(Layout { identity: self.keys.clone(), ..Layout::default() })
    }

    /// In a join of the dimension with its changes: what a column holds after the change.
    fn changed(&self, Column { name, .. }: &Column, dialect: Dialect) -> String {
        let (old, new) = (of_side(LEFT, name, dialect), of_side(RIGHT, name, dialect));
        match self.values.contains(name) {
            true if self.nulls_keep_values => format!("COALESCE({new}, {old})"),
            false if !self.keys.contains(name) => old,
            _ => new,
        }
    }
}
