//! The Aggregate, Rollup and Cube processors.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Role, json};

use super::measure::Function;
use crate::dialect::Dialect;
use crate::fault::{Fault, Result};
use crate::plan::Item;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::{ColumnName, Sql, Use};

/// Makes one row of each group, with sums, counts and the like.
///
/// The columns that it groups by come first. With none, all the rows are one group. Functions pass over nulls.
#[derive(Form)]
pub struct Aggregate {
    #[setting(flatten, tab = "Aggregate")]
    grouping: Grouping,
}

/// Aggregates by its columns, then by all but the last, and so on up to a grand total.
///
/// In the rows of a subtotal, the columns that are summed over are null.
#[derive(Form)]
pub struct Rollup {
    #[setting(flatten, tab = "Rollup")]
    subtotals: Subtotals,
}

/// Aggregates by every combination of its columns, and by none of them.
///
/// In the rows of a subtotal, the columns that are summed over are null.
#[derive(Form)]
pub struct Cube {
    #[setting(flatten, tab = "Cube")]
    subtotals: Subtotals,
}

#[derive(Form)]
struct Subtotals {
    #[setting(flatten)]
    grouping: Grouping,
    /// A column that counts how many are summed over, and so tells a subtotal from a group of nulls. Blank adds none.
    #[setting(example = "level")]
    level_column: String,
}

#[derive(Form)]
struct Grouping {
    /// Rows that are alike in these are a group.
    group_by: Vec<ColumnName>,
    /// Each gives a column.
    #[setting(required, default = [json!({"function": "count", "output": "count"})])]
    aggregations: Vec<Aggregation>,
}

#[derive(Form)]
struct Aggregation {
    /// What is worked out.
    #[setting(default = "sum")]
    function: Function,
    /// A count of no column counts rows.
    #[setting(example = "total", when(function = ["count", "count_distinct", "sum", "average", "min", "max", "median", "mode", "standard_deviation", "variance"]))]
    column: ColumnName,
    /// An aggregate expression.
    #[setting(label = "SQL", required, when(function = "sql"), example = "SUM(price * quantity)")]
    sql: Sql,
    /// The name of the result.
    #[setting(required, example = "revenue")]
    output: String,
}

impl SqlStage for Aggregate {
    const ABOUT: About = about(
        "aggregate",
        "Aggregate",
        Role::Processor,
        icondata_lu::LuSigma,
        &[
            "com_streamsets_pipeline_spark_transform_aggr_AggregateDTransform",
            "com_streamsets_transformer_snowpark_processor_agg_AggregateDProcessor",
        ],
    );
    const BLAMED: &'static str = "aggregations";

    fn translate(from: &mut Translation) {
        from.list("group_by", ["conf.groupByFields", "groupByFields"]);
        from.table("aggregations", ["conf.aggrTypeAndFields", "aggregateTypeFields"], |row| {
            match Function::translate(row, ["aggregateType", "aggregateTypes"]).as_str() {
                name @ ("FIRST" | "LAST") => {
                    row.set("sql", format!("{name}({})", Dialect::Spark.name(&row.get_text("aggregateField", ""))))
                }
                "CUSTOM" => row.text("sql", ["customExpression", "expression"], ""),
                _ => row.text("column", "aggregateField", ""),
            }
            row.text("output", "outputField", "");
        });
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (keys, items) = self.grouping.items(&inputs[0], planner)?;
        Ok(inputs[0].relation.aggregate(items, (!keys.is_empty()).then(|| planner.dialect.names(&keys))).into())
    }
}

impl SqlStage for Rollup {
    const ABOUT: About = about("rollup", "Rollup", Role::Processor, icondata_lu::LuListTree, &[]);
    const BLAMED: &'static str = "aggregations";

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        self.subtotals.plan("ROLLUP", &inputs[0], planner)
    }
}

impl SqlStage for Cube {
    const ABOUT: About = about("cube", "Cube", Role::Processor, icondata_lu::LuBox, &[]);
    const BLAMED: &'static str = "aggregations";

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        self.subtotals.plan("CUBE", &inputs[0], planner)
    }
}

impl Subtotals {
    fn plan(&self, word: &str, input: &Stream, planner: &Planner) -> Result<Planned> {
        let ((keys, mut items), dialect) = (self.grouping.items(input, planner)?, planner.dialect);
        if keys.is_empty() {
            return Err(Fault::at("group_by", "Name at least one column."));
        }
        if !self.level_column.is_empty() {
            let summed = keys.iter().map(|key| dialect.cast(&format!("GROUPING({})", dialect.name(key)), "INTEGER"));
            items.push(Item::new(summed.collect::<Vec<_>>().join(" + "), dialect.stored_name(&self.level_column)));
        }
        Ok(input.relation.aggregate(items, Some(format!("{word} ({})", dialect.names(&keys)))).into())
    }
}

impl Grouping {
    /// The keys, and all the columns of the result.
    fn items(&self, input: &Stream, planner: &Planner) -> Result<(Vec<String>, Vec<Item>)> {
        let keys = input.names(&self.group_by, "group_by")?;
        let mut items: Vec<_> = keys.iter().map(|key| input.relation.item(key)).collect();
        for (at, Aggregation { function, column, sql, output }) in self.aggregations.iter().enumerate() {
            let argument = match function {
                Function::Sql => planner.sql(&sql.0, Use::Value, &input.columns, &format!("aggregations[{at}].sql"))?,
                _ => function.argument(column, input, &format!("aggregations[{at}].column"))?,
            };
            items.push(Item::new(function.of(&argument, planner.dialect), planner.dialect.stored_name(output)));
        }
        Ok((keys, items))
    }
}
