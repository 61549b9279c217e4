//! A stage's inputs as a list: links without a pointer, and the only way to a link whose source is gone.

use icondata_lu::LuX;
use leptos::prelude::*;
use millrace_model::{EVENT_OUTPUT, Feed, Pipeline, Port, Stage};
use serde_json::Value;

use crate::canvas::{feed_label, output_label};
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Issues};
use crate::kit::{IconButton, Toasts, unique_id};

#[component]
pub fn Inputs(stage: Memo<Stage>) -> impl IntoView {
    let (editor, toasts, id) = (Editor::expect(), Toasts::expect(), unique_id("inputs"));
    let binding = Binding::new(Some(stage.read_untracked().id.clone()), "inputs", Value::default, drop);
    let linked = move |port: Port| {
        let name = name_of(&port, &editor.document.read_untracked());
        let unlink = move || editor.edit(|document, _| document.unlink(&port, &stage.read_untracked().id));
        view! {
            <div class="list-entry">
                <span class="linked-input truncate">{name.clone()}</span>
                <IconButton icon=LuX label=format!("Unlink {name}") on_click=unlink />
            </div>
        }
    };
    let candidates = Memo::new(move |_| {
        let (document, catalog, to) = (editor.logic.read(), editor.catalog.read(), stage.get().id);
        let ports_of = |source: &Stage| {
            document
                .outputs_of(&catalog, source)
                .into_iter()
                .map(|output| Port::new(&source.id, output))
                .collect::<Vec<_>>()
        };
        let ports = document.stages.iter().flat_map(ports_of).chain(Feed::ALL.map(Feed::port));
        let ports = ports.filter(|port| document.check_link(&catalog, port, &to).is_ok());
        ports.map(|port| (port.to_string(), name_of(&port, &document))).collect::<Vec<_>>()
    });
    let link = move |event: web_sys::Event| {
        let select = event_target::<web_sys::HtmlSelectElement>(&event);
        let (from, to) = (Port::from(select.value()), stage.get_untracked().id);
        select.set_value("");
        if let Err(refusal) = editor.edit(|document, catalog| document.link(catalog, from, &to)) {
            toasts.error(refusal);
        }
    };
    let option = |(value, name): (String, String)| view! { <option value=value>{name}</option> };
    let inputs = Memo::new(move |_| stage.get().inputs);
    view! {
        <div class="setting" data-shape="list" data-place="inputs">
            <label for=id.clone()>"Inputs"</label>
            <div class="setting-control">
                {move || inputs.get().into_iter().map(linked).collect_view()}
                <select id=id.clone() class="input muted" disabled=move || candidates.read().is_empty() on:change=link>
                    <option value="">"Link from…"</option>
                    <For each=move || candidates.get() key=Clone::clone children=option />
                </select>
                <Issues binding />
            </div>
            <p class="setting-help">"Outputs of other stages, or the pipeline's error records, start event or stop event."</p>
        </div>
    }
    .into_any()
}

fn name_of(port: &Port, document: &Pipeline) -> String {
    let title = document.stage(&port.stage).map_or(&*port.stage, Stage::title);
    match (port.feed(), output_label(&port.output)) {
        (Some(feed), _) => format!("The pipeline's {}", feed_label(feed).to_lowercase()),
        (None, Some(EVENT_OUTPUT)) => format!("{title}, events"),
        (None, Some(output)) => format!("{title}, output {output}"),
        (None, None) => title.to_owned(),
    }
}
