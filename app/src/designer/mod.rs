//! The designer of pipelines and fragments. It knows no particular stage: the authoring engine describes them all.
//!
//! [`Editor`] holds the document, [`Saver`] keeps it in step with the hub, and [`Authoring`] keeps in touch with the
//! engine. The board, the dock and the toolbar are views on those three.

mod authoring;
mod board;
mod check_in;
mod columns;
mod commands;
mod dock;
mod draft;
mod editor;
mod forms;
mod fragments;
mod history;
mod issues;
mod libraries;
mod preview;
mod properties;
mod prose;
mod rules;
mod saving;
mod test_run;
mod tests;
mod toolbar;
mod versions;
mod yaml;

use std::sync::Arc;

use authoring::{Authoring, Contact, EngineNotice};
use board::{Board, BoardView, Library};
use columns::Describer;
use commands::{CommandPalette, Commands};
use dock::Dock;
use draft::{Draft, Saver};
use editor::{Editor, Panel};
pub use forms::connection_form;
use futures_util::future::{OptionFuture, try_join3};
use icondata_lu::LuWorkflow;
use leptos::prelude::*;
use leptos_router::hooks::{use_params_map, use_query_map};
use millrace_model::Catalog;
use millrace_protocol::{PipelineDetail, Role, VersionDetail};
use preview::Previewer;
pub use preview::RecordCard;
use saving::SaveNotice;
use test_run::TestRun;
use toolbar::{Listed, Toolbar};
use versions::{VersionNotice, Versions};

use crate::api::{self, Live, Remote};
use crate::canvas::place_if_unplaced;
use crate::kit::{EmptyState, Loading};
use crate::people::Me;

/// Shows the working copy, or the version that `?version=` names.
#[component]
pub fn DesignerPage() -> impl IntoView {
    let (parameters, query) = (use_params_map(), use_query_map());
    let address = Memo::new(move |_| Some((parameters.read().get("id")?, query.read().get("version"))));
    view! { <For each=move || address.get() key=Clone::clone children=|(id, version)| view! { <Opening id version /> } /> }
}

#[component]
fn Opening(id: String, version: Option<String>) -> impl IntoView {
    let opened = Remote::new(move || {
        let pinned = OptionFuture::from(version.as_ref().map(|version| api::pipelines::version(&id, version)));
        try_join3(api::pipelines::get(&id), async { pinned.await.transpose() }, api::system_catalog())
    });
    let to_trash = || view! { <a class="btn" href="/trash">"Look in the trash"</a> };
    move || match (opened.value.get(), opened.error.get()) {
        (Some((detail, pinned, system_catalog)), _) => view! { <Designer detail pinned system_catalog /> }.into_any(),
        (None, Some(error)) => view! {
            <div class="centred">
                <EmptyState icon=LuWorkflow title="This pipeline could not be opened" text=error.to_string()>
                    <a class="btn" href="/pipelines">"Go to pipelines"</a>
                    {(error.status() == Some(404) && !crate::local::is_local()).then(to_trash)}
                    <button type="button" class="btn" on:click=move |_| opened.reload()>"Try again"</button>
                </EmptyState>
            </div>
        }
        .into_any(),
        (None, None) => view! { <Loading /> }.into_any(),
    }
}

#[component]
fn Designer(detail: PipelineDetail, pinned: Option<VersionDetail>, system_catalog: Catalog) -> impl IntoView {
    let summary = detail.summary.clone();
    let system_catalog = Arc::new(system_catalog.of(summary.engine_type).clone());
    let draft = Draft::open(detail, Arc::clone(&system_catalog));
    let (pinned, document, read_only) = match pinned {
        Some(VersionDetail { version, mut document, .. }) => {
            place_if_unplaced(&mut document);
            (Some(version), RwSignal::new(document), Signal::stored(true))
        }
        None => {
            let (own, may_write) = (draft.clone(), may_write(summary.id.clone()));
            (None, draft.document.clone().into(), Memo::new(move |_| !own.is_editable() || !may_write()).into())
        }
    };

    let id = summary.id;
    let authoring = provided(Authoring::new(id.clone(), summary.authoring_engine, summary.engine_type, system_catalog));
    let editor = provided(Editor::new(document, authoring.catalog.into(), read_only));
    let source = provided(yaml::Source::new(editor));
    if pinned.is_none() {
        source.keep_across_visits(id.clone());
        history::keep_across_visits(id.clone(), document, editor.history);
    }
    provided(Commands::new());
    let saver = provided(Saver::new(draft, editor));
    provided(Versions::new(saver, pinned));
    provided(Describer::new(editor, authoring));
    let previewer = provided(Previewer::new(editor, authoring, id.clone()));
    let test_run = provided(TestRun::new(editor, authoring, saver));
    let board = provided(Board::new(editor));

    let listed = crate::local::is_local().then(|| Listed::new(saver));
    let library_open = RwSignal::new(true);
    let is_monitoring = Memo::new(move |_| editor.panel.get() == Panel::Monitor);
    let counts = Memo::new(move |_| if is_monitoring.get() { test_run.counts() } else { previewer.counts() });
    let flowing = Signal::derive(move || test_run.is_running());
    let loading = Memo::new(move |_| *authoring.contact.read() == Contact::Connecting);
    view! {
        <div class="designer">
            <Toolbar id library_open listed />
            <div class="designer-notices"><SaveNotice /><VersionNotice /><EngineNotice />{listed.map(Listed::notice)}</div>
            <div class="designer-body">
                <Show when=move || library_open.get() && !read_only.get()><Library board loading /></Show>
                <div class="designer-work"><BoardView board counts flowing /></div>
            </div>
            <Dock />
            <CommandPalette />
        </div>
    }
    .into_any()
}

fn provided<T: Copy + Send + Sync + 'static>(context: T) -> T {
    provide_context(context);
    context
}

/// Until the hub has said, it goes by the user's role. The hub refuses a save that it should not take.
fn may_write(pipeline: String) -> impl Fn() -> bool + Send + Sync {
    let (me, changes) = (Me::expect(), Live::expect().about(pipeline.clone()));
    let sharing = Remote::new(move || {
        let is_administrator = me.has(Role::OrganizationAdministrator);
        changes.track();
        let sharing = api::people::sharing(&pipeline);
        async move { Ok(is_administrator || sharing.await?.own.write) }
    });
    move || me.has(Role::PipelineEditor) && sharing.value.get().unwrap_or(true)
}
