//! A stage's Columns and SQL tabs, and the columns on a link.

use icondata_lu::LuRefreshCw;
use leptos::prelude::*;
use millrace_model::{DescribedColumn, Port};

use super::ends::End;
use super::{Describer, State};
use crate::designer::properties::Page;
use crate::kit::{Banner, CopyBlock, IconButton, Tone};

const UNDESCRIBED: &str = "Not known until this stage, those before it and the pipeline's settings have no issues.";

/// For a stage or a box. A record pipeline has none.
pub fn stage_pages(id: String) -> Vec<Page> {
    let (describer, id) = (Describer::expect(), StoredValue::new(id));
    let pages = [Page::new("Columns", move || columns(describer, id)), Page::new("SQL", move || sql(describer, id))];
    pages.into_iter().filter(|_| describer.editor.is_set_based()).collect()
}

/// `from` is an output of the document.
pub fn link_columns(from: Port) -> AnyView {
    let (describer, editor) = (Describer::expect(), Describer::expect().editor);
    let list = move || {
        let port = editor.logic.read().resolve_port(&editor.catalog.read(), &from);
        column_list(describer, End { title: "Columns".to_owned(), port, input_name: None })
    };
    framed(describer, "column-lists", list.into_any())
}

fn columns(describer: Describer, id: StoredValue<String>) -> AnyView {
    let lists = move || {
        let ends = describer.ends(&id.read_value());
        ends.inputs.into_iter().chain(ends.outputs).map(|end| column_list(describer, end)).collect_view()
    };
    framed(describer, "column-lists", lists.into_any())
}

fn column_list(describer: Describer, End { title, port, .. }: End) -> AnyView {
    let entry = |DescribedColumn { name, sql_type, .. }| view! { <li><span>{name}</span>" "<span class="muted">{sql_type}</span></li> };
    let list = describer
        .output(&port)
        .map(|it| view! { <ul>{it.columns.into_iter().map(entry).collect_view()}</ul> }.into_any());
    section(describer, title, list)
}

fn sql(describer: Describer, id: StoredValue<String>) -> AnyView {
    let block = |text: String| view! { <CopyBlock label="Statement" text /> }.into_any();
    let blocks = move || {
        let (id, document, description) = (id.get_value(), describer.editor.logic.read(), describer.description.read());
        let own = description.stages.iter().filter(|(stage, _)| **stage == id || document.box_of(stage) == Some(&id));
        let statements: Vec<_> = own.flat_map(|(_, stage)| stage.statements.clone()).map(block).collect();
        let query =
            |End { title, port, .. }| section(describer, title, describer.output(&port).map(|it| block(it.sql)));
        let mut sections: Vec<_> = describer.ends(&id).outputs.into_iter().map(query).collect();
        if sections.is_empty() || !statements.is_empty() {
            let content = match statements.is_empty() {
                true => description.stages.get(&id).map(|_| view! { <p class="muted">"It runs none."</p> }.into_any()),
                false => Some(statements.into_any()),
            };
            sections.push(section(describer, "Statements of a run".to_owned(), content));
        }
        sections
    };
    framed(describer, "statements", blocks.into_any())
}

fn section(describer: Describer, title: String, content: Option<AnyView>) -> AnyView {
    let lack = move || if *describer.state.read() == State::Answered { UNDESCRIBED } else { "Not known yet." };
    let content = content.unwrap_or_else(|| view! { <p class="muted">{lack}</p> }.into_any());
    view! { <section aria-label=title.clone()><h3 class="truncate">{title.clone()}</h3>{content}</section> }.into_any()
}

/// Says how current the content is.
fn framed(describer: Describer, class: &'static str, content: AnyView) -> AnyView {
    let state = Memo::new(move |_| describer.state.get());
    let notice = move || {
        let (tone, text) = match state.get() {
            State::Unasked(reason) => (Tone::Neutral, format!("The back end cannot be asked. {reason}.")),
            State::Failed(message) => (Tone::Danger, message),
            State::Asking | State::Answered => return None,
        };
        Some(view! { <Banner tone><p>{text}</p></Banner> })
    };
    let (is_asking, is_unasked) =
        (move || state.get() == State::Asking, move || matches!(state.get(), State::Unasked(_)));
    view! {
        <div class="described" aria-busy=move || is_asking().to_string()>
            <div class="described-state">
                <span role="status">{move || is_asking().then_some("Asking the back end…")}</span>
                <IconButton icon=LuRefreshCw label="Ask again" disabled=Signal::derive(is_unasked) on_click=move || describer.refresh() />
            </div>
            {notice}
            <div class=class>{content}</div>
        </div>
    }
    .into_any()
}
