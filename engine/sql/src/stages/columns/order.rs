//! The Column Order processor.

use millrace_stage::{About, Choice, Form, Role};

use crate::fault::Result;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Puts columns in an order.
///
/// That is their order in the files and the new tables that follow.
#[derive(Form)]
pub struct ColumnOrder {
    /// In the order that they are to have.
    #[setting(tab = "Columns", required)]
    columns: Vec<ColumnName>,
    /// What becomes of those that are not listed.
    #[setting(default = "after")]
    others: Others,
}

#[derive(Clone, Copy, Choice)]
enum Others {
    #[choice(label = "Put them after")]
    After,
    #[choice(label = "Put them before")]
    Before,
    #[choice(label = "Remove them")]
    Remove,
}

impl SqlStage for ColumnOrder {
    const ABOUT: About = about("column_order", "Column Order", Role::Processor, icondata_lu::LuArrowLeftRight, &[]);
    const BLAMED: &'static str = "columns";

    fn plan(&self, inputs: &[Stream], _: &mut Planner) -> Result<Planned> {
        let (rows, listed) = (&inputs[0].relation, inputs[0].names(&self.columns, "columns")?);
        let others = rows.names.iter().filter(|name| !listed.contains(name));
        Ok(match self.others {
            Others::After => rows.only(listed.iter().chain(others)),
            Others::Before => rows.only(others.chain(&listed)),
            Others::Remove => rows.only(&listed),
        }
        .into())
    }
}
