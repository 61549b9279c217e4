//! The Union processor.

use millrace_stage::{About, Choice, Form, Role};

use crate::fault::{Fault, Result};
use crate::plan::Relation;
use crate::planner::Planner;
use crate::stage::{Inputs, Planned, SqlStage, about};
use crate::stream::Stream;

/// Puts its inputs' rows together, or keeps those that they share.
///
/// Columns are matched by name. One that an input lacks is null in its rows, and one with unlike types becomes text.
#[derive(Form)]
pub struct Union {
    /// Only the first keeps repeated rows.
    #[setting(tab = "Union", default = "all")]
    operation: Operation,
}

#[derive(Clone, Copy, Choice)]
enum Operation {
    #[choice(label = "All the rows")]
    All,
    #[choice(label = "Each distinct row")]
    Distinct,
    #[choice(label = "Rows that every input has")]
    Intersect,
    #[choice(label = "Rows that only the first input has")]
    Except,
}

impl SqlStage for Union {
    const ABOUT: About = about("union", "Union", Role::Processor, icondata_lu::LuCombine, &[]);
    const INPUTS: Inputs = Inputs::Apart;

    fn plan(&self, inputs: &[Stream], _: &mut Planner) -> Result<Planned> {
        if inputs.len() < 2 {
            return Err(Fault::at("inputs", "Link at least two stages to it."));
        }
        let operator = match self.operation {
            Operation::All => "UNION ALL",
            Operation::Distinct => "UNION",
            Operation::Intersect => "INTERSECT",
            Operation::Except => "EXCEPT",
        };
        Ok(Relation::combine(Stream::aligned(inputs), operator).into())
    }
}
