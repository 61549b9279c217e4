//! The Join processor.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, Role};

use crate::dialect::lexer::tokens;
use crate::dialect::{Column, Dialect};
use crate::fault::{Fault, Result};
use crate::plan::{Item, JoinKind, LEFT, RIGHT, of_side};
use crate::planner::Planner;
use crate::stage::{Inputs, Planned, SqlStage, about};
use crate::stream::{Stream, mix};
use crate::text::{ColumnName, Sql, Use};

/// Joins two inputs, on columns or on a condition.
///
/// The first link is the left input. Columns that are joined on come first, and once. Any other name that both inputs
/// have gets a prefix on each side. A null matches nothing.
#[derive(Form)]
pub struct Join {
    /// Which rows come out. A semi or anti join has the columns of one side only.
    #[setting(tab = "Join", default = "inner")]
    kind: JoinKind,
    /// What makes two rows match.
    #[setting(label = "Join on", default = "columns", when(kind = ["inner", "left", "right", "full", "left_semi", "left_anti", "right_semi", "right_anti"]))]
    on: On,
    /// Both inputs must have them.
    #[setting(required, when(on = "columns"))]
    columns: Vec<ColumnName>,
    /// Write `left.NAME` and `right.NAME` for a column that both have.
    #[setting(required, when(on = "condition"), example = "left.id = right.order_id")]
    condition: Sql,
    /// For the left one of two columns of one name.
    #[setting(default = "left_", advanced)]
    left_prefix: String,
    /// For the right one.
    #[setting(default = "right_", advanced)]
    right_prefix: String,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum On {
    #[choice(label = "Columns of the same name")]
    Columns,
    #[choice(label = "A condition")]
    Condition,
}

impl SqlStage for Join {
    const ABOUT: About = about(
        "join",
        "Join",
        Role::Processor,
        icondata_lu::LuMerge,
        &[
            "com_streamsets_pipeline_spark_transform_join_JoinDTransform",
            "com_streamsets_transformer_snowpark_processor_join_JoinDProcessor",
        ],
    );
    const INPUTS: Inputs = Inputs::Named(&["left", "right"]);
    const BLAMED: &'static str = "condition";

    fn translate(from: &mut Translation) {
        from.under(&["configBean.", "config."], |from| {
            let kind = from.same_choice("kind", "joinType", "INNER");
            from.set("kind", kind.trim_end_matches("_OUTER").to_lowercase());
            from.same_choice("on", "joinOn", "COLUMNS");
            from.list("columns", "joinCols");
            from.text("condition", "condition", "");
            if from.get_flag("addPrefix", false) {
                from.text("left_prefix", "leftPrefix", "left_");
                from.text("right_prefix", "rightPrefix", "right_");
            }
            if from.get_flag("keepMatchingFields", false) {
                from.unsupported("Keeping both sides' columns that are joined on", "keepMatchingFields");
            }
        });
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let ([left, right], dialect) = (inputs, planner.dialect) else {
            return Err(Fault::at("inputs", "Link exactly two stages to it."));
        };
        let key = |(at, name)| {
            let field = format!("columns[{at}]");
            Ok((left.column(name, &field)?, right.column(name, &field)?))
        };
        let keys: Vec<_> = self.columns.iter().enumerate().map(key).collect::<Result<_>>()?;
        let side = |alias: &str, stream: &Stream| -> Vec<_> {
            stream.columns.iter().map(|it| Item::new(of_side(alias, &it.name, dialect), &it.name)).collect()
        };
        let items = match self.kind {
            JoinKind::LeftSemi | JoinKind::LeftAnti => side(LEFT, left),
            JoinKind::RightSemi | JoinKind::RightAnti => side(RIGHT, right),
            _ => self.both_sides(left, right, &keys, dialect),
        };
        let condition = match self.on {
            On::Columns => keys.iter().map(|key| sides_of(*key, dialect).join(" = ")).collect::<Vec<_>>().join(" AND "),
            On::Condition => {
                let columns = [left.columns.clone(), right.columns.clone()].concat();
                with_aliases(&planner.sql(&self.condition.0, Use::Condition, &columns, "condition")?, dialect)
            }
        };
        Ok(left.relation.join(&right.relation, self.kind, condition, items).into())
    }
}

impl Join {
    fn both_sides(&self, left: &Stream, right: &Stream, keys: &[(&Column, &Column)], dialect: Dialect) -> Vec<Item> {
        let key = |key: &(&Column, &Column)| {
            let [of_left, of_right] = sides_of(*key, dialect);
            let sql = match self.kind {
                JoinKind::Full => format!("COALESCE({of_left}, {of_right})"),
                JoinKind::Right => of_side(RIGHT, &key.1.name, dialect),
                _ => of_side(LEFT, &key.0.name, dialect),
            };
            Item::new(sql, &key.0.name)
        };
        let (left_keys, right_keys): (Vec<_>, Vec<_>) = keys.iter().copied().unzip();
        let others = |stream: &Stream, keys: &[&Column]| -> Vec<String> {
            stream.columns.iter().filter(|column| !keys.contains(column)).map(|column| column.name.clone()).collect()
        };
        let (of_left, of_right) = (others(left, &left_keys), others(right, &right_keys));
        let side = |alias: &str, own: &[String], other: &[String], prefix: &str| -> Vec<Item> {
            let item = |name: &String| match other.iter().any(|it| dialect.are_same(it, name)) {
                true => Item::new(of_side(alias, name, dialect), format!("{}{name}", dialect.stored_name(prefix))),
                false => Item::new(of_side(alias, name, dialect), name),
            };
            own.iter().map(item).collect()
        };
        let rest =
            [side(LEFT, &of_left, &of_right, &self.left_prefix), side(RIGHT, &of_right, &of_left, &self.right_prefix)];
        keys.iter().map(key).chain(rest.concat()).collect()
    }
}

/// Columns of unlike types are compared as text.
fn sides_of((left, right): (&Column, &Column), dialect: Dialect) -> [String; 2] {
    let sides = [of_side(LEFT, &left.name, dialect), of_side(RIGHT, &right.name, dialect)];
    if mix(left, right) { sides } else { sides.map(|side| dialect.as_text(&side)) }
}

/// `left` and `right` are reserved words, so they cannot be the aliases themselves. The others are Transformer's.
fn with_aliases(condition: &str, dialect: Dialect) -> String {
    let all = tokens(condition, dialect).unwrap_or_default();
    let word = |at: usize| {
        let is =
            |words: [&str; 3]| all.get(at + 1).is_some_and(|it| it.is(".")) && words.iter().any(|it| all[at].is(it));
        let aliases = [(["left", "df1", "$l"], LEFT), (["right", "df2", "$r"], RIGHT)];
        aliases.into_iter().find(|(words, _)| is(*words)).map_or(all[at].text, |(_, alias)| alias)
    };
    (0..all.len()).map(word).collect()
}
