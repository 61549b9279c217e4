//! The Pivot processor.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Role};

use super::measure::Function;
use crate::fault::{Fault, Result};
use crate::plan::{Item, Layout, SortKey};
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

const MAX_VALUES: usize = 1000;

/// Turns the values of a column into columns, each with an aggregate of the rows that have that value.
///
/// It makes 1,000 columns at most. Unless you list the values, a query finds them first, and the columns are named
/// exactly as the values are, or `NULL`.
#[derive(Form)]
pub struct Pivot {
    /// The one whose values become columns.
    #[setting(tab = "Pivot", required, example = "month")]
    pivot_column: ColumnName,
    /// What each new column holds.
    #[setting(default = "sum")]
    function: Function,
    /// What that is worked out of. A count of no column counts rows.
    #[setting(example = "total")]
    column: ColumnName,
    /// Rows that are alike in these become one. Blank is all the other columns.
    group_by: Vec<ColumnName>,
    /// Those that get a column. Blank is all that there are.
    values: Vec<Listed>,
}

#[derive(Form)]
struct Listed {
    /// As text.
    #[setting(required, example = "2026-01")]
    value: String,
    /// The name of its column. Blank is the value.
    #[setting(example = "january")]
    output: String,
}

impl SqlStage for Pivot {
    const ABOUT: About = about(
        "pivot",
        "Pivot",
        Role::Processor,
        icondata_lu::LuTableColumnsSplit,
        &["com_streamsets_transformer_snowpark_processor_pivot_PivotDProcessor"],
    );
    const BLAMED: &'static str = "values";

    fn translate(from: &mut Translation) {
        from.text("pivot_column", "config.fieldToPivot", "");
        Function::translate(from, "config.aggregation");
        from.text("column", "config.fieldToAggregate", "");
        if !from.get_flag("config.autoCalculate", true) {
            from.table("values", "config.pivotValues", |row| {
                row.text("value", ["value", "pivotValue"], "");
                if row.get_flag("specifyColumnName", false) {
                    row.text("output", "columnName", "");
                }
            });
        }
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (input, dialect) = (&inputs[0], planner.dialect);
        let pivoted = input.column(&self.pivot_column, "pivot_column")?;
        let argument = self.function.argument(&self.column, input, "column")?;
        let mut keys = input.names(&self.group_by, "group_by")?;
        if keys.is_empty() {
            keys = input
                .relation
                .names
                .iter()
                .filter(|it| **it != pivoted.name && dialect.name(it) != argument)
                .cloned()
                .collect();
        }
        let (name, text) = (dialect.name(&pivoted.name), dialect.as_text(&dialect.name(&pivoted.name)));
        let listed = self.values.iter().map(|Listed { value, output }| {
            (
                format!("{name} = {}", dialect.literal(value, pivoted)),
                dialect.stored_name(if output.is_empty() { value } else { output }),
            )
        });
        let mut columns: Vec<_> = listed.collect();
        if columns.is_empty() {
            let distinct =
                input.relation.only([&pivoted.name]).modified("DISTINCT").with([Item::new(&text, &pivoted.name)]);
            let sorted = distinct.laid_out(Layout { order: vec![SortKey::rising(&pivoted.name)], ..Layout::default() });
            let found = planner.discover(&sorted, MAX_VALUES as u64 + 1)?.into_iter().map(|value| match value {
                Some(value) if value.is_empty() => (format!("{text} = ''"), "EMPTY".to_owned()),
                Some(value) => (format!("{text} = {}", dialect.text(&value)), value),
                None => (format!("{name} IS NULL"), "NULL".to_owned()),
            });
            columns = found.collect();
        }
        if columns.len() > MAX_VALUES || columns.is_empty() && keys.is_empty() {
            return Err(Fault::at("values", "A pivot takes from 1 to 1,000 values. List those that you want."));
        }
        let names: Vec<_> = keys.iter().chain(columns.iter().map(|(_, name)| name)).collect();
        if (0..names.len()).any(|at| names[..at].iter().any(|earlier| dialect.are_same(earlier, names[at]))) {
            return Err(Fault::at(
                "values",
                "Two columns would have one name. List the values, each with a name of its own.",
            ));
        }
        let measure = |(is_it, name)| {
            Item::new(self.function.of(&format!("CASE WHEN {is_it} THEN {argument} END"), dialect), name)
        };
        let items = keys.iter().map(|key| input.relation.item(key)).chain(columns.into_iter().map(measure)).collect();
        Ok(input.relation.aggregate(items, (!keys.is_empty()).then(|| dialect.names(&keys))).into())
    }
}
