//! The Trash destination.

use millrace_stage::{About, Form, Role};

use crate::fault::Result;
use crate::planner::Planner;
use crate::stage::{Action, Planned, SqlStage, Write, about};
use crate::stream::Stream;

/// Counts its rows, and writes them nowhere.
///
/// The back end need not compute a column in order to count, so a bad value in one may go unnoticed.
#[derive(Form)]
pub struct Trash {}

impl SqlStage for Trash {
    const ABOUT: About = about(
        "trash",
        "Trash",
        Role::Destination,
        icondata_lu::LuTrash2,
        &["com_streamsets_pipeline_spark_destination_dev_NullDTarget"],
    );

    fn plan(&self, inputs: &[Stream], _: &mut Planner) -> Result<Planned> {
        Ok(Write::new(inputs[0].relation.clone(), Action::Discard).into())
    }
}
