//! The Query origin.

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Role};

use super::offset::Incremental;
use crate::fault::Result;
use crate::plan::{Operation, QueryPart, Relation};
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::{Query, Use};

/// Reads the result of a query.
///
/// With an offset column, each batch reads only the rows that are new.
#[derive(Form)]
pub struct QueryOrigin {
    /// One `SELECT`, in the back end's dialect.
    #[setting(tab = "Query", required, example = "SELECT * FROM orders WHERE region = '${REGION}'")]
    query: Query,
    #[setting(flatten)]
    incremental: Incremental,
}

impl SqlStage for QueryOrigin {
    const ABOUT: About = about(
        "query_origin",
        "Query",
        Role::Origin,
        icondata_lu::LuDatabase,
        &["com_streamsets_transformer_snowpark_origin_snowflake_query_QueryDOrigin"],
    );
    const BLAMED: &'static str = "query";

    fn translate(from: &mut Translation) {
        from.under(&["conf.", "config."], |from| from.text("query", "query", ""));
    }

    fn plan(&self, _: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let sql = planner.sql(&self.query.0, Use::Query, &[], "query")?;
        let all = Relation::new(planner.dialect, Operation::Query { parts: vec![QueryPart::Sql(sql.clone())] });
        self.incremental.read(all, &format!("(\n{sql}\n) AS q"), planner).map(Planned::from)
    }

    fn ends(given: &Given) -> Vec<End> {
        crate::settings::namespace(given).used_by(&given.text("query"))
    }
}
