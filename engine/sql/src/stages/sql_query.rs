//! The SQL Query processor.

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Role};

use crate::dialect::Dialect;
use crate::dialect::lexer::{Class, tokens};
use crate::fault::{Fault, Result};
use crate::plan::{Operation, QueryPart, Relation};
use crate::planner::Planner;
use crate::stage::{Inputs, Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::{Query, Use};

/// Runs a query of your own on its inputs.
///
/// `$table` is the first input, and `$table1`, `$table2` and so on are the inputs in the order of their links. In
/// Snowflake and PostgreSQL, a run computes the result once, into a temporary table that the later stages read.
#[derive(Form)]
pub struct SqlQuery {
    /// One `SELECT`, in the back end's dialect.
    #[setting(tab = "Query", required, default = "SELECT * FROM $table")]
    query: Query,
}

impl SqlStage for SqlQuery {
    const ABOUT: About = about(
        "sql_query",
        "SQL Query",
        Role::Processor,
        icondata_lu::LuSquareTerminal,
        &["com_streamsets_pipeline_spark_transform_sql_SQLDTransform"],
    );
    const INPUTS: Inputs = Inputs::Apart;
    const BLAMED: &'static str = "query";

    fn translate(from: &mut Translation) {
        from.under(&["conf.", "config."], |from| from.text("query", ["query", "sqlQuery", "sql"], ""));
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let columns: Vec<_> = inputs.iter().flat_map(|input| input.columns.clone()).collect();
        let (sql, mut parts) = (planner.sql(&self.query.0, Use::Query, &columns, "query")?, Vec::new());
        for token in tokens(&sql, planner.dialect).unwrap_or_default() {
            let word = token.text.to_lowercase();
            parts.push(match word.strip_prefix("$table").filter(|_| token.class == Class::Word) {
                None => QueryPart::Sql(token.text.to_owned()),
                Some(number) => {
                    let at = if number.is_empty() {
                        Some(0)
                    } else {
                        number.parse().ok().and_then(|it: usize| it.checked_sub(1))
                    };
                    let unknown =
                        || Fault::at("query", format!("There is no {word}. The last input is $table{}.", inputs.len()));
                    QueryPart::Input(at.and_then(|at| inputs.get(at)).ok_or_else(unknown)?.relation.clone())
                }
            });
        }
        let query = Relation::new(planner.dialect, Operation::Query { parts });
        if planner.dialect == Dialect::Spark || !planner.is_run() {
            return Ok(query.into());
        }
        let described = planner.describe(query)?;
        planner.keep(&described.relation).map(Planned::from)
    }

    fn ends(given: &Given) -> Vec<End> {
        crate::settings::namespace(given).used_by(&given.text("query"))
    }
}
