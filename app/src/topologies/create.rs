//! A new topology, with a look at the map that is proposed for its jobs.

use icondata_lu::LuX;
use leptos::prelude::*;
use millrace_protocol::{Named, NewTopology};

use super::scene::scene_of;
use super::topology_path;
use crate::api::{self, Remote, Submission};
use crate::canvas::{Diagram, Viewport, Window};
use crate::jobs::JobPicker;
use crate::kit::*;
use crate::page::use_go;

#[component]
pub fn CreateDialog(name: String, jobs: Vec<Named>, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (name, chosen, submission, go) = (RwSignal::new(name), RwSignal::new(jobs), Submission::default(), use_go());
    let proposed = Remote::new(move || api::topologies::propose(ids_of(chosen)));
    let viewport =
        Viewport::new(Memo::new(move |_| proposed.with(|map| scene_of(map, &|_| false)).unwrap_or_default()));
    Effect::watch(move || viewport.scene.track(), move |(), _, _| viewport.fit(), false);
    let on_submit = move || {
        let new = NewTopology { name: name.get(), jobs: ids_of(chosen), ..NewTopology::default() };
        submission.run(api::topologies::create(&new), move |topology| go.run(topology_path(&topology.summary.id)));
    };
    let description = "Choose jobs, and the map is proposed from what they read and write.";
    view! {
        <Dialog title="New topology" description wide=true on_close on_submit>
            <div class="new-topology">
                <div class="stack">
                    <TextField label="Name" value=name required=true error=submission.field_error("name") />
                    {job_choice(chosen, Vec::new())}
                </div>
                <div class="map-canvas read-only"><Window viewport label="Proposed map"><Diagram viewport /></Window></div>
            </div>
            <ErrorBanner message=Signal::derive(move || submission.message().get().or_else(|| proposed.message().get())) />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Create"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}

/// A search for jobs other than those that are `present`, and those that were chosen from it.
pub fn job_choice(chosen: RwSignal<Vec<Named>>, present: Vec<String>) -> AnyView {
    let except = Signal::derive(move || [ids_of(chosen), present.clone()].concat());
    let item = move |Named { id, name }| {
        let (label, on_click) = (format!("Remove {name}"), move || chosen.write().retain(|job| job.id != id));
        view! { <li class="spread"><span class="truncate">{name}</span><IconButton icon=LuX label on_click /></li> }
    };
    view! {
        <ul class="item-list effects chosen-jobs" aria-label="Chosen jobs">{move || chosen.get().into_iter().map(item).collect_view()}</ul>
        <JobPicker label="Search jobs" except on_pick=move |job| chosen.write().push(job) />
    }
    .into_any()
}

pub fn ids_of(jobs: RwSignal<Vec<Named>>) -> Vec<String> {
    jobs.read().iter().map(|job| job.id.clone()).collect()
}
