//! What an engine's counts mean on the canvas: sums for boxes, and which links are busy.

use std::collections::HashSet;
use std::time::Duration;

use leptos::prelude::*;
use millrace_model::{Catalog, Pipeline, Port, Role, Stage, expanded_id};
use millrace_protocol::{Counts, StageCounts};

use super::Scene;

/// Engines report every second, so an output whose count has stood still this long is idle.
const IDLE_AFTER: Duration = Duration::from_millis(2500);

/// An engine counts the stages of the expanded pipeline. This adds counts for the boxes.
pub fn with_boxes(mut counts: Counts, document: &Pipeline, catalog: &Catalog) -> Counts {
    for (outer, used) in document.boxes() {
        let inner = |id: &str| counts.stages.get(&expanded_id(&outer.id, id)).cloned().unwrap_or_default();
        let sums = sums_of(&used.document, catalog, &inner);
        counts.stages.insert(outer.id.clone(), sums);
    }
    counts
}

fn sums_of(fragment: &Pipeline, catalog: &Catalog, counts_of: &dyn Fn(&str) -> StageCounts) -> StageCounts {
    let mut sums = StageCounts::default();
    for stage in &fragment.stages {
        let counts = counts_of(&stage.id);
        sums.input += if stage.inputs.is_empty() { counts.input } else { 0 };
        sums.output += if catalog.role_of(stage) == Some(Role::Destination) { counts.output } else { 0 };
        sums.error += counts.error;
    }
    for port in fragment.open_outputs(catalog).into_iter().map(|output| output.port) {
        let place = |stage: &Stage| fragment.outputs_of(catalog, stage).iter().position(|name| *name == port.output);
        let at = fragment.stage(&port.stage).and_then(place);
        let sent = at.and_then(|at| counts_of(&port.stage).outputs.get(at).copied()).unwrap_or(0);
        sums.output += if port.is_for_events() { 0 } else { sent };
        sums.outputs.push(sent);
    }
    sums
}

/// The outputs whose counts rose with the latest report of a pipeline that is running.
pub fn busy_outputs(scene: Memo<Scene>, counts: Memo<Option<Counts>>, running: Signal<bool>) -> Memo<HashSet<Port>> {
    let busy = RwSignal::new(HashSet::new());
    let idle_timer = StoredValue::new(None::<TimeoutHandle>);
    let on_report = move |now: &Option<Counts>, before: Option<&Option<Counts>>, _| {
        let (Some(now), Some(Some(before))) = (now, before) else { return };
        let sent = |counts: &Counts, stage: &str, at: usize| counts.stages.get(stage)?.outputs.get(at).copied();
        let mut rising = HashSet::new();
        for (stage, card) in &scene.read_untracked().cards {
            let rose =
                |(at, _): &(usize, &String)| sent(now, stage, *at).unwrap_or(0) > sent(before, stage, *at).unwrap_or(0);
            rising.extend(card.outputs.iter().enumerate().filter(rose).map(|(_, output)| Port::new(stage, output)));
        }
        busy.set(rising);
        idle_timer.get_value().iter().for_each(TimeoutHandle::clear);
        idle_timer.set_value(set_timeout_with_handle(move || drop(busy.try_set(HashSet::new())), IDLE_AFTER).ok());
    };
    Effect::watch(move || counts.get(), on_report, false);
    Memo::new(move |_| if running.get() { busy.get() } else { HashSet::new() })
}
