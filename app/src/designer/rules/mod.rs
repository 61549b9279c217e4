//! The rules of the pipeline, and of one link. An engine evaluates them, and the monitor shows their alerts.

mod entry;
mod form;
mod section;

use icondata_lu::LuMoveRight;
use leptos::prelude::*;
use millrace_model::{EVENT_OUTPUT, Pipeline, PipelineKind, Port, RuleKind, Stage};
use section::Section;

use super::dock::DockHeader;
use super::editor::Editor;
use crate::canvas::{Link, feed_label, output_label};
use crate::kit::{Icon, format};

#[component]
pub fn PipelineRules() -> impl IntoView {
    let editor = Editor::expect();
    // A fragment has no run of its own to measure.
    let kinds = move || {
        let document = editor.logic.get();
        let is_offered = move |kind: &RuleKind| {
            *kind != RuleKind::Metric
                || document.kind == PipelineKind::Pipeline
                || document.rules.iter().any(|rule| rule.kind == *kind)
        };
        RuleKind::ALL.into_iter().filter(is_offered)
    };
    view! { <For each=kinds key=|kind| *kind children=|kind| view! { <Section kind on=None /> } /> }.into_any()
}

/// Rules sit on an output, so the links that leave the same output share them.
#[component]
pub fn LinkRules(link: Link) -> impl IntoView {
    let (editor, port) = (Editor::expect(), link.from.clone());
    let name = Memo::new(move |_| link_name(&link, &editor.logic.read()));
    let content = if port.feed().is_some() {
        view! { <p class="muted">"A rule watches the output of a stage. Put it on a link further on."</p> }.into_any()
    } else {
        let sections = [RuleKind::Data, RuleKind::Drift].map(|kind| view! { <Section kind on=Some(port.clone()) /> });
        view! { {sections}<FragmentRules port /> }.into_any()
    };
    view! {
        <DockHeader>
            <span class="stage-icon"><Icon icon=LuMoveRight /></span>
            <h2 class="truncate link-name" title=name>{name}</h2>
        </DockHeader>
        <div class="dock-body form" role="group" aria-label="Rules of the link">{content}</div>
    }
    .into_any()
}

/// Tells of the rules that a fragment brings along on one of its outputs.
#[component]
fn FragmentRules(port: Port) -> impl IntoView {
    let editor = Editor::expect();
    let count = Memo::new(move |_| {
        let document = editor.logic.read();
        let used = document.fragment(&port.stage)?;
        let output =
            used.document.open_outputs(&editor.catalog.read()).into_iter().find(|own| own.name == port.output)?;
        let rules = used.document.rules.iter().filter(|rule| rule.on.as_ref() == Some(&output.port));
        Some(rules.count()).filter(|count| *count > 0)
    });
    let note = |count| {
        format!("The fragment has {} of its own here. Open the fragment to see more.", format::plural(count, "rule"))
    };
    move || count.get().map(|count| view! { <p class="muted">{note(count)}</p> })
}

/// `Route, output 1 → Archive`
pub fn link_name(link: &Link, document: &Pipeline) -> String {
    format!("{} → {}", port_name(&link.from, document), document.stage(&link.to).map_or(&*link.to, Stage::title))
}

pub fn port_name(port: &Port, document: &Pipeline) -> String {
    let title = document.stage(&port.stage).map_or(&*port.stage, Stage::title);
    match (port.feed(), output_label(&port.output)) {
        (Some(feed), _) => feed_label(feed).to_owned(),
        (None, Some(EVENT_OUTPUT)) => format!("{title}, events"),
        (None, Some(output)) => format!("{title}, output {output}"),
        (None, None) => title.to_owned(),
    }
}

/// Every output that a rule could watch.
fn ports(editor: Editor) -> Vec<Port> {
    let (document, catalog) = (editor.logic.read(), editor.catalog.read());
    let ports_of = |stage: &Stage| {
        let outputs = document.outputs_of(&catalog, stage).into_iter();
        outputs.map(|output| Port::new(&stage.id, output)).collect::<Vec<_>>()
    };
    document.stages.iter().flat_map(ports_of).collect()
}

/// In the notation of [`millrace_model::Issue::field`].
fn place_of(at: usize) -> String {
    format!("rules[{at}]")
}
