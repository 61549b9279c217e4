//! The way from a preview to a test.

use icondata_lu::LuBookmarkPlus;
use leptos::prelude::*;
use millrace_protocol::{DraftTest, ErrorView, Preview, RecordView, StagePreview};

use super::Previewer;
use super::trial::{Provenance, Seen, Trial};
use crate::designer::commands::{Command, Commands};
use crate::designer::tests::SaveTestDialog;
use crate::kit::Icon;

#[component]
pub fn SaveAsTest() -> impl IntoView {
    let (previewer, asked) = (Previewer::expect(), RwSignal::new(None::<(String, DraftTest)>));
    let of_preview = previewer.obstacle();
    let obstacle = Signal::derive(move || of_preview.get().or_else(|| obstacle(previewer)));
    let open = move || asked.set(untrack(|| Some((previewer.authoring.ready().ok()?, request(&*previewer.shown()?)))));
    Commands::expect().add(Command::new("Preview: Save as Test", LuBookmarkPlus, open).unless(obstacle));
    let dialog = move |(engine, request)| view! { <SaveTestDialog engine request on_close=move || asked.set(None) /> };
    view! {
        <button type="button" class="btn small ghost" title=obstacle disabled=move || obstacle.read().is_some() on:click=move |_| open()>
            <Icon icon=LuBookmarkPlus />
            "Save as test"
        </button>
        {move || asked.get().map(dialog)}
    }
    .into_any()
}

fn obstacle(previewer: Previewer) -> Option<&'static str> {
    let Some(trial) = previewer.shown() else { return Some("Run a preview first") };
    let Provenance::Run { edits, .. } = &trial.provenance else {
        return Some("Use the snapshot as the preview's source first");
    };
    let origin = trial.subject.origin().map(|origin| &origin.id);
    let is_outdated = previewer.pending.read().is_some()
        || previewer.fault.read().is_some()
        || *edits != *previewer.edits.read()
        || trial.subject.document != previewer.editor.logic.get().without_tests();
    [
        (previewer.editor.read_only.get(), "Only a draft can gain a test"),
        (is_outdated, "The preview is not up to date"),
        (trial.failure.is_some(), "The preview ended in a failure"),
        (
            trial.stages.keys().any(|id| Some(id) != origin && edits.touch(id)),
            "A test can keep edits of the origin's records only",
        ),
    ]
    .into_iter()
    .find_map(|(holds, obstacle)| holds.then_some(obstacle))
}

fn request(trial: &Trial) -> DraftTest {
    let stage = |seen: &Seen| StagePreview {
        fed: seen.fed.iter().map(|record| RecordView::clone(record)).collect(),
        outputs: seen.outputs.values().map(|lane| lane.iter().map(|(_, it)| RecordView::clone(it)).collect()).collect(),
        errors: (seen.errors.iter().cloned())
            .map(|(code, message, record)| ErrorView { code, message, record: RecordView::clone(&record) })
            .collect(),
        discarded: seen.discarded,
    };
    let stages = trial.stages.iter().map(|(id, seen)| (id.clone(), stage(seen))).collect();
    DraftTest { document: trial.subject.document.clone(), preview: Preview { stages, ..Preview::default() } }
}
