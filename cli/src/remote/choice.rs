//! Flags that take one of a few words, as the API spells them.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use crate::output::word;

pub fn one_of<T: Copy + Serialize + Send + Sync>(all: &'static [T]) -> impl TypedValueParser<Value = T> {
    let named = |given: String| all.iter().copied().find(|one| word(one) == given).ok_or("it is not one of them");
    PossibleValuesParser::new(all.iter().map(|one| &*word(one).leak())).try_map(named)
}
