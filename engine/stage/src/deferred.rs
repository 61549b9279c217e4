//! Input that an origin has only cut into whole records, to be parsed on any core.

use std::sync::Arc;

use millrace_record::Record;

use crate::{Output, Rejected};

/// It gives the same records each time that it is parsed. Cheap to clone.
#[derive(Clone)]
pub struct Deferred(Arc<dyn Fn() -> Parsing + Send + Sync>);

/// One pass over deferred input.
pub struct Parsing(Box<Give>);

type Give = dyn FnMut(usize, &mut Output);

impl Deferred {
    pub(crate) fn new<I>(parse: impl Fn() -> I + Send + Sync + 'static) -> Self
    where
        I: Iterator<Item = Result<Record, Box<Rejected>>> + 'static,
    {
        Self(Arc::new(move || {
            let mut items = parse().fuse();
            Parsing(Box::new(move |most, output| items.by_ref().take(most).for_each(|item| output.hand_on(item))))
        }))
    }

    pub fn start(&self) -> Parsing {
        (self.0)()
    }

    /// All the records, good and bad.
    pub fn parse(&self) -> Output {
        let mut output = Output::new(1);
        self.start().give(usize::MAX, &mut output);
        output
    }
}

impl Parsing {
    /// Gives the next records, good and bad. They are fewer than `most` only at the end.
    pub fn give(&mut self, most: usize, output: &mut Output) {
        (self.0)(most, output);
    }
}
