//! A stage's inputs as a list: links without a pointer, and the only way to a link whose source is gone.

use icondata_lu::{LuArrowUpDown, LuX};
use leptos::prelude::*;
use millrace_model::{Catalog, Feed, Graph, Pipeline, Port, Stage};
use serde_json::Value;

use crate::canvas::feed_label;
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Issues, descriptions_of, focus_place, read_only};
use crate::designer::rules::port_name;
use crate::kit::{Icon, IconButton, Toasts, unique_id};

#[component]
pub fn Inputs(stage: Memo<Stage>) -> impl IntoView {
    let (editor, toasts, read_only, id) = (Editor::expect(), Toasts::expect(), read_only(), unique_id("inputs"));
    let binding = Binding::new(Some(stage.read_untracked().id.clone()), "inputs", Value::default, drop);
    let linked = move |(at, port): (usize, Port)| {
        let input_name = editor.catalog.read().input_names(&stage.read_untracked()).get(at).cloned();
        let name = name_of(&port, &editor.logic.read_untracked());
        let unlink = move || {
            let to = stage.get_untracked().id;
            editor.edit(|document, _| document.unlink(&port, &to));
            focus_place(binding.place());
        };
        view! {
            <div class="list-entry">
                <span class="linked-input truncate">
                    {input_name.map(|name| view! { <span class="input-name">{name}</span> })}
                    {name.clone()}
                </span>
                <IconButton icon=LuX label=format!("Unlink {name}") disabled=read_only on_click=unlink />
            </div>
        }
    };
    let candidates = Memo::new(move |_| {
        let (to, document) = (stage.read().id.clone(), editor.logic.read());
        let ports = linkable(&document, &editor.catalog.read(), &to).unwrap_or_default();
        ports.iter().map(|port| (port.to_string(), name_of(port, &document))).collect::<Vec<_>>()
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
    let inputs = Memo::new(move |_| stage.read().inputs.clone());
    view! {
        <div class="setting" data-shape="list" data-place="inputs">
            <label for=id.clone()>"Inputs"</label>
            <div class="setting-control">
                {move || inputs.get().into_iter().enumerate().map(linked).collect_view()}
                <select
                    id=id.clone()
                    class="input muted"
                    aria-describedby=descriptions_of(&id)
                    disabled=move || read_only.get() || candidates.read().is_empty()
                    on:change=link
                >
                    <option value="">"Link from…"</option>
                    <For each=move || candidates.get() key=Clone::clone children=option />
                </select>
                {swap_button(stage.get_untracked().id)}
                <Issues binding control=id.clone() />
            </div>
            <p id=format!("{id}-help") class="setting-help">
                "Outputs of other stages"
                {if editor.is_set_based() { "." } else { ", or the pipeline's error records, start event or stop event." }}
            </p>
        </div>
    }
    .into_any()
}

/// It shows while the stage with this id has two named inputs, and a link into each.
pub fn swap_button(id: String) -> AnyView {
    let (editor, id) = (Editor::expect(), StoredValue::new(id));
    let label = Memo::new(move |_| {
        let (document, catalog) = (editor.logic.read(), editor.catalog.read());
        let stage = document.stage(&id.read_value()).filter(|stage| stage.inputs.len() == 2)?;
        let [first, second] = catalog.input_names(stage) else { return None };
        (!editor.read_only.get()).then(|| format!("Swap {first} and {second}"))
    });
    let swap = move |_| editor.edit_stage(&id.read_value(), |stage| stage.inputs.reverse());
    let button = move |label| view! { <button type="button" class="btn small add swap-inputs" on:click=swap><Icon icon=LuArrowUpDown />{label}</button> };
    (move || label.get().map(button)).into_any()
}

/// The outputs that would make neither a cycle nor a second link. It is asked after each keystroke, so it walks the
/// graph once rather than trying each link.
fn linkable(document: &Pipeline, catalog: &Catalog, to: &str) -> Option<Vec<Port>> {
    let (graph, target) = (Graph::of(document), document.stages.iter().position(|stage| stage.id == to)?);
    let mut follows = vec![false; document.stages.len()];
    follows[target] = true;
    for at in graph.order() {
        follows[at] |= graph.predecessors(at).iter().any(|&before| follows[before]);
    }
    let sources = document.stages.iter().zip(follows).filter(|(_, follows)| !follows);
    let ports = sources.flat_map(|(source, _)| {
        document.outputs_of(catalog, source).into_iter().map(|output| Port::new(&source.id, output))
    });
    let feeds = Feed::ALL.map(Feed::port).into_iter().filter(|_| !document.engine.is_set_based());
    let feeds = feeds.filter(|feed| document.check_link(catalog, feed, to).is_ok());
    Some(ports.filter(|port| !document.stages[target].inputs.contains(port)).chain(feeds).collect())
}

fn name_of(port: &Port, document: &Pipeline) -> String {
    match port.feed() {
        Some(feed) => format!("The pipeline's {}", feed_label(feed).to_lowercase()),
        None => port_name(port, document),
    }
}
