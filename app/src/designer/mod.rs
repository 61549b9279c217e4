//! The pipeline designer. It knows no particular stage: the authoring engine's definitions describe them all.
//!
//! [`Editor`] holds the document, [`Draft`] saves it, and [`Authoring`] keeps in touch with the engine. The board, the
//! properties and the preview are views on those three.

mod authoring;
mod board;
mod check_in;
mod dock;
mod draft;
mod editor;
mod forms;
mod history;
mod issues;
mod preview;
mod properties;
mod prose;
mod saving;
mod toolbar;

use std::sync::Arc;

use authoring::{Authoring, Contact, EngineNotice};
use board::{Board, BoardView, Library};
use dock::Dock;
use draft::Draft;
use editor::Editor;
use futures_util::future::try_join;
use icondata_lu::LuWorkflow;
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_model::Catalog;
use millrace_protocol::PipelineDetail;
use preview::Previewer;
use saving::SaveNotice;
use toolbar::Toolbar;

use crate::api::{self, Remote};
use crate::kit::{EmptyState, Loading};

#[component]
pub fn DesignerPage() -> impl IntoView {
    let parameters = use_params_map();
    let id = Memo::new(move |_| parameters.read().get("id"));
    view! { <For each=move || id.get() key=Clone::clone children=|id| view! { <Opening id /> } /> }
}

#[component]
fn Opening(id: String) -> impl IntoView {
    let opened = Remote::new(move || try_join(api::pipelines::get(&id), api::system_catalog()));
    move || match (opened.value.get(), opened.error.get()) {
        (Some((detail, system_catalog)), _) => view! { <Designer detail system_catalog /> }.into_any(),
        (None, Some(error)) => view! {
            <div class="centred">
                <EmptyState icon=LuWorkflow title="This pipeline could not be opened" text=error.to_string()>
                    <a class="btn" href="/pipelines">"Go to pipelines"</a>
                    <button type="button" class="btn" on:click=move |_| opened.reload()>"Try again"</button>
                </EmptyState>
            </div>
        }
        .into_any(),
        (None, None) => view! { <Loading /> }.into_any(),
    }
}

#[component]
fn Designer(detail: PipelineDetail, system_catalog: Catalog) -> impl IntoView {
    let authoring = Authoring::new(detail.summary.authoring_engine.clone(), Arc::new(system_catalog));
    let draft = Draft::open(detail);
    let editor = Editor::new(draft.document.clone().into(), authoring.catalog.into());
    let (previewer, board, library_open) = (Previewer::new(editor, authoring), Board::new(editor), RwSignal::new(true));
    provide_context(authoring);
    provide_context(editor);
    provide_context(previewer);
    view! {
        <div class="designer">
            <Toolbar draft=draft.clone() library_open />
            <div class="designer-notices"><SaveNotice draft=draft.clone() /><EngineNotice draft /></div>
            <div class="designer-body">
                <Show when=move || library_open.get()>
                    <Library board loading=Memo::new(move |_| *authoring.contact.read() == Contact::Connecting) />
                </Show>
                <div class="designer-work">
                    <BoardView board counts=Memo::new(move |_| previewer.counts()) />
                    <Dock />
                </div>
            </div>
        </div>
    }
    .into_any()
}
