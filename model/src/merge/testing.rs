//! A test that both sides changed.

use indexmap::{IndexMap, IndexSet};

use super::{Merger, Sides, members};
use crate::testing::PipelineTest;

impl Merger<'_> {
    pub(super) fn test(&mut self, key: &str, sides: Sides<&PipelineTest>) -> PipelineTest {
        PipelineTest {
            name: sides[1].name.clone(),
            parameters: self.entries(&format!("{key}/parameters"), sides.map(|side| &side.parameters)),
            input: self.member(key, "input", sides, |side| &side.input),
            stand_ins: self.entries(&format!("{key}/stand_ins"), sides.map(|side| &side.stand_ins)),
            expect: self.entries(&format!("{key}/expect"), sides.map(|side| &side.expect)),
            errors: self.member(key, "errors", sides, |side| &side.errors),
            fails: self.member(key, "fails", sides, |side| &side.fails),
            ignore: members(sides.map(|side| &side.ignore)),
            partial: self.member(key, "partial", sides, |side| &side.partial),
            any_order: self.member(key, "any_order", sides, |side| &side.any_order),
        }
    }

    /// Each entry is taken whole.
    pub(super) fn entries<T: PartialEq + Clone>(
        &mut self,
        key: &str,
        sides: Sides<&IndexMap<String, T>>,
    ) -> IndexMap<String, T> {
        let names: IndexSet<_> = sides[1].keys().chain(sides[2].keys()).collect();
        let entry = |name: &String| {
            let value = self.pick(&format!("{key}/{name}"), sides.map(|side| side.get(name)))?;
            Some((name.clone(), value.clone()))
        };
        names.into_iter().filter_map(entry).collect()
    }
}
