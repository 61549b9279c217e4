//! The Monitor tab of a set-based job. What is chosen on the canvas decides which queries and log lines show.

use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::{Catalog, Pipeline};
use millrace_protocol::Job;
use web_sys::{Element, PointerEvent};

use super::feed::Feed;
use super::freshness;
use crate::canvas::Picture;
use crate::jobs::monitor::{latest_set_run, titles};

pub fn set_monitor(job: Memo<Job>, document: Memo<Pipeline>, catalog: Arc<Catalog>) -> AnyView {
    let (feed, catalog) = (Feed::of(job.get_untracked().id), StoredValue::new(catalog));
    let counts = Memo::new(move |_| feed.metrics.read().counts.clone());
    let stages = Memo::new(move |_| titles(&document.read().expanded(&catalog.read_value())));
    let (selected, stage) = (RwSignal::new(None::<String>), RwSignal::new(String::new()));
    // The canvas and the list under it make the same choice. The outline of a box is no stage.
    Effect::new(move |_| {
        let id = selected.get().filter(|id| stages.read().iter().any(|stage| stage.id == *id)).unwrap_or_default();
        (stage.get_untracked() != id).then(|| stage.set(id))
    });
    Effect::new(move |_| selected.set(Some(stage.get()).filter(|id| !id.is_empty())));
    let on_press = move |event: PointerEvent| {
        if matches!(event_target::<Element>(&event).closest(".stage, button"), Ok(None)) {
            selected.set(None);
        }
    };
    view! {
        <div class="job-canvas" on:pointerdown=on_press>
            <div class="live-bar"><span role="status" aria-label="Counts">{freshness(job, feed)}</span></div>
            {move || view! { <Picture pipeline=document.get() catalog=catalog.get_value() selected counts /> }}
        </div>
        {latest_set_run(job, stages.into(), stage)}
    }
    .into_any()
}
