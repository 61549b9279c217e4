//! Any two versions, or a version and the draft: both on the canvas, and setting by setting.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{ready, try_join};
use leptos::prelude::*;
use millrace_model::diff::{self, Diff, Part, Status};
use millrace_model::{Catalog, Pipeline};
use millrace_protocol::Version;

use super::{Changes, Versions};
use crate::api::{self, Call, Remote};
use crate::canvas::{Mark, Picture};
use crate::designer::editor::Editor;
use crate::kit::{Dialog, DialogDone, ErrorBanner, Loading, SelectField};

/// Stands where a version's id would.
const DRAFT: &str = "draft";

/// Starts with `version`, or else the draft, beside the one before it.
#[component]
pub fn CompareDialog(version: Option<Version>, on_close: Callback<()>) -> impl IntoView {
    let (versions, catalog) = (Versions::expect(), Editor::expect().catalog);
    let options = Signal::derive(move || {
        let draft = versions.draft_label.get().map(|label| (DRAFT.to_owned(), label));
        let published = |Version { id, number, message, .. }| (id, format!("v{number} · {message}"));
        draft.into_iter().chain(versions.list.value.get().into_iter().flatten().map(published)).collect::<Vec<_>>()
    });
    let id = version.as_ref().map_or(DRAFT, |version| &version.id).to_owned();
    let [old, new] = untrack(|| match versions.previous(version.as_ref()) {
        Some(previous) => [previous.id, id],
        // The first version has only later ones to be compared with.
        None => [id.clone(), options.read().first().map_or(id, |(latest, _)| latest.clone())],
    })
    .map(RwSignal::new);

    let documents = Remote::new(move || {
        let ids = [old.get(), new.get()];
        let both = try_join(document_of(versions, &ids[0]), document_of(versions, &ids[1]));
        async move { Ok((ids, both.await?)) }
    });
    let comparison = move || match documents.value.get().filter(|(ids, _)| *ids == [old.get(), new.get()]) {
        Some((_, (old, new))) => view! { <Comparison old new catalog=catalog.get() /> }.into_any(),
        None => documents.error.read().is_none().then(|| view! { <Loading /> }).into_any(),
    };
    view! {
        <Dialog title="Compare Versions" on_close>
            <div class="compare">
                <div class="compare-old"><SelectField label="From" value=old options /></div>
                <div class="compare-new"><SelectField label="To" value=new options /></div>
                <ErrorBanner message=documents.message() on_retry=move || documents.reload() />
                {comparison}
            </div>
            <DialogDone on_close />
        </Dialog>
    }
    .into_any()
}

fn document_of(versions: Versions, id: &str) -> Call<Pipeline> {
    let draft = versions.saver.draft();
    match id {
        DRAFT => ready(Ok(draft.document.get_untracked())).boxed_local(),
        id => api::pipelines::version(&draft.id(), id).map(|answer| answer.map(|detail| detail.document)).boxed_local(),
    }
}

#[component]
fn Comparison(old: Pipeline, new: Pipeline, catalog: Arc<Catalog>) -> impl IntoView {
    let (diff, selected) = (diff::between(&old, &new, &catalog), RwSignal::new(None));
    let picture = |class: &'static str, label: &'static str, pipeline: Pipeline| {
        let (marks, catalog) = (marks(&diff), Arc::clone(&catalog));
        view! { <section class=class aria-label=label><Picture pipeline catalog marks selected /></section> }
    };
    let pictures = [picture("compare-picture old", "Before", old), picture("compare-picture new", "After", new)];
    view! { {pictures} <section class="compare-list" aria-label="Changes" tabindex="0"><Changes diff selected /></section> }
        .into_any()
}

/// A stage that both moved and changed is marked as changed.
fn marks(diff: &Diff) -> HashMap<String, Mark> {
    let changed = diff.sections.iter().filter_map(|section| {
        let Part::Stage(id) = &section.part else { return None };
        let mark = match section.status {
            Status::Added => Mark::Added,
            Status::Removed => Mark::Removed,
            Status::Changed => Mark::Changed,
        };
        Some((id.clone(), mark))
    });
    diff.moves.iter().map(|moved| (moved.stage.clone(), Mark::Moved)).chain(changed).collect()
}
