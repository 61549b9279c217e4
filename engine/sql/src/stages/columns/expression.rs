//! The SQL Expression processor.

use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Role, json};

use crate::dialect::{Column, TypeForm};
use crate::fault::Result;
use crate::plan::Item;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::{ColumnName, Sql, Use};

/// Sets columns to SQL expressions.
///
/// Each expression sees the results of those above it. A column that exists keeps its place, and a new one comes last.
#[derive(Form)]
pub struct SqlExpression {
    /// Each sets a column.
    #[setting(tab = "Expressions", required, default = [json!({"column": "", "expression": ""})])]
    expressions: Vec<Assignment>,
}

#[derive(Form)]
struct Assignment {
    /// One that exists, or a new name.
    #[setting(required, example = "total")]
    column: ColumnName,
    /// In the back end's SQL.
    #[setting(required, example = "price * quantity")]
    expression: Sql,
    /// Whether the result is given a type.
    #[setting(advanced)]
    cast: bool,
    #[setting(flatten, advanced, when(cast = true))]
    to: TypeForm,
}

impl SqlStage for SqlExpression {
    const ABOUT: About = about(
        "sql_expression",
        "SQL Expression",
        Role::Processor,
        icondata_lu::LuSquareFunction,
        &[
            "com_streamsets_pipeline_spark_transform_evaluator_SQLEvaluatorDTransform",
            "com_streamsets_transformer_snowpark_processor_expression_ExpressionDProcessor",
        ],
    );
    const BLAMED: &'static str = "expressions";

    fn translate(from: &mut Translation) {
        from.table("expressions", ["config.expressions", "expressions"], |row| {
            row.text("column", "fieldName", "");
            row.text("expression", ["sqlExpression", "expression"], "");
            if row.flag("cast", "enableCastToType", false) {
                TypeForm::translate(row, "castToType");
            }
        });
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (mut rows, dialect) = (inputs[0].clone(), planner.dialect);
        for (at, Assignment { column, expression, cast, to }) in self.expressions.iter().enumerate() {
            let (name, field) = (rows.output_name(&column.0), format!("expressions[{at}].expression"));
            let sql = planner.sql(&expression.0, Use::Value, &rows.columns, &field)?;
            // In parentheses, a comma or a FROM in it cannot reach the query around it.
            let sql = if *cast { dialect.cast(&sql, &to.sql(dialect)) } else { format!("({sql})") };
            rows.relation = rows.relation.with([Item::new(sql, &name)]);
            if !planner.is_run() {
                rows = planner.describe(rows.relation).map_err(|fault| fault.or_at(&field))?;
            } else if rows.columns.iter().all(|column| column.name != name) {
                // A run spares the call, since only names are read here.
                rows.columns.push(Column { name, sql_type: String::new() });
            }
        }
        Ok(rows.relation.into())
    }
}
