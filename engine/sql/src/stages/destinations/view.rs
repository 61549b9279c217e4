//! The View destination.

use millrace_stage::ends::{End, Given};
use millrace_stage::{About, Form, Role};

use crate::dialect::Dialect;
use crate::fault::{Fault, Result};
use crate::planner::Planner;
use crate::stage::{Action, Planned, SqlStage, Write, about};
use crate::stages::table_name::TableName;
use crate::stream::Stream;

/// Creates or replaces a view, whose query is the stages before it.
///
/// It writes no rows. A view outlives the run, so it cannot follow an origin that reads files or keeps an offset.
#[derive(Form)]
pub struct View {
    #[setting(flatten, tab = "View")]
    name: TableName,
}

impl SqlStage for View {
    const ABOUT: About = about("view", "View", Role::Destination, icondata_lu::LuEye, &[]);
    const BLAMED: &'static str = "table";

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        planner.backend.check_catalog()?;
        let rows = inputs[0].relation.clone();
        let passing = || {
            Fault::at("inputs", "A view cannot follow an origin that reads files or keeps an offset. Write a table.")
        };
        let (name, query) = (self.name.sql(planner.dialect)?, rows.lasting_sql().ok_or_else(passing)?);
        let grants = if planner.dialect == Dialect::Snowflake { " COPY GRANTS" } else { "" };
        let define = Action::Define(format!("CREATE OR REPLACE VIEW {name}{grants} AS\n{query}"));
        // After the tables, which it may read.
        Ok(Write { priority: i32::MAX, ..Write::new(rows, define) }.into())
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![TableName::place(given).written()]
    }
}
