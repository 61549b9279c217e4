//! The Surrogate Key processor.

use millrace_stage::{About, Form, Json, Role};

use super::sort::{Key, sort_keys};
use crate::fault::Result;
use crate::plan::Item;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;

/// Gives each row a whole number of its own, with no gaps.
///
/// A run numbers the rows once, so every destination sees the same keys.
#[derive(Form)]
pub struct SurrogateKey {
    /// The name of the key.
    #[setting(tab = "Key", required, default = "id")]
    output: String,
    /// That of the first row.
    #[setting(default = 1)]
    first_key: i64,
    /// Each batch and each run carries on after the last key of the one before, until the origin is reset.
    #[setting(default = true)]
    continues: bool,
    /// Blank numbers the rows as they arrive.
    order_by: Vec<Key>,
}

impl SqlStage for SurrogateKey {
    const ABOUT: About = about("surrogate_key", "Surrogate Key", Role::Processor, icondata_lu::LuKeyRound, &[]);

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (input, dialect) = (&inputs[0], planner.dialect);
        let (name, place) = (input.output_name(&self.output), "millrace_place");
        let first = planner.offset().and_then(Json::as_i64).filter(|_| self.continues).unwrap_or(self.first_key);
        let key = format!("{} - 1 + ({first})", dialect.cast(&dialect.name(place), "BIGINT"));
        let numbered =
            input.relation.numbered(place, &[], &sort_keys(&self.order_by, input)?, false).with([Item::new(key, name)]);
        let keyed = planner.keep(&numbered.only(numbered.names.iter().filter(|name| *name != place)))?;
        if self.continues && planner.is_run() {
            let next = first.saturating_add_unsigned(planner.count(&keyed.count_sql())?);
            planner.set_offset(next.into());
        }
        Ok(keyed.into())
    }
}
