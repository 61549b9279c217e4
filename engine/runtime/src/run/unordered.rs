//! Takes a batch through the work that needs no order.
//!
//! A batch's records do not fit in a core's cache, so each stage would fetch them all again. Where the parsing was
//! deferred, a slice of the batch therefore goes through all the stages before the next is parsed, and reuses the
//! memory that the last one freed. The result is that of the whole batch.

use std::time::{Duration, Instant};

use millrace_stage::{Encoder, Output, Processor};

use crate::batch::Batch;
use crate::fault::Fault;
use crate::growth::Growth;
use crate::plan::Node;
use crate::watch::Capture;

const SLICE_RECORDS: usize = 64;
/// The last takes whatever is left.
const SLICES: usize = 16;

/// Work on a batch that can be done on any core.
pub enum Unordered {
    Process(Box<dyn Processor>),
    Encode(Box<dyn Encoder>),
}

/// `work` has the index of each node, in order.
pub fn pass(
    nodes: &[Node],
    work: &[(usize, Unordered)],
    read: Output,
    busy: Duration,
    capture: Option<Capture>,
) -> Result<Batch, Fault> {
    // A stage with several inputs takes all that a batch has for one before any for the next.
    let merges = work.iter().any(|(at, _)| nodes[*at].inputs.len() > 1);
    if capture.is_none()
        && !merges
        && let Some(batch) = in_slices(nodes, work, &read, busy)
    {
        return Ok(batch);
    }
    let mut batch = if capture.is_some() { Batch::tapped(nodes) } else { Batch::new(nodes) };
    batch.capture = capture;
    batch
        .receive(nodes, read, busy)
        .and_then(|()| apply(&mut batch, nodes, work, 1))
        .inspect_err(|fault| batch.finish_capture(nodes, Some(fault)))?;
    Ok(batch)
}

/// Gives up at a fault, since the whole batch may meet another first, or have room where a slice has none.
fn in_slices(nodes: &[Node], work: &[(usize, Unordered)], read: &Output, mut busy: Duration) -> Option<Batch> {
    let deferred = read.deferred.as_ref()?;
    let (mut batch, mut parsing) = (Batch::sliced(nodes, deferred.clone()), deferred.start());
    for number in 1..=SLICES {
        let (started, mut slice) = (Instant::now(), Output::new(1));
        let most = if number < SLICES { SLICE_RECORDS } else { usize::MAX };
        slice.lanes[0].reserve(SLICE_RECORDS);
        parsing.give(most, &mut slice);
        let is_last = slice.count() < most;
        if is_last {
            (slice.events, slice.finish) = (read.events.clone(), read.finish);
        }
        batch.receive_slice(nodes, slice, std::mem::take(&mut busy) + started.elapsed()).ok()?;
        apply(&mut batch, nodes, work, SLICES).ok()?;
        if is_last {
            break;
        }
    }
    batch.join_slices();
    Some(batch)
}

/// The records that wait in the batch are one of so many `parts` of it.
fn apply(batch: &mut Batch, nodes: &[Node], work: &[(usize, Unordered)], parts: usize) -> Result<(), Fault> {
    work.iter().try_for_each(|(at, work)| match work {
        Unordered::Process(processor) => batch.process_within(nodes, *at, processor.as_ref(), Growth::of_part(parts)),
        Unordered::Encode(encoder) => batch.encode(nodes, *at, encoder.as_ref()),
    })
}
