//! A rule's form: what every rule has, and what its kind adds.

use leptos::prelude::*;
use millrace_model::{ChoiceOption, Field, Kind, Port, Rule, RuleKind};
use serde_json::Value;

use super::entry::change;
use super::{place_of, port_name, ports};
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Fields, Issues, Setting, UnknownSettings, own_field};

#[component]
pub fn RuleForm(at: usize, rule: Memo<Rule>, is_of_link: bool) -> impl IntoView {
    let (editor, kind) = (Editor::expect(), rule.read_untracked().kind);
    let bind = move |name: &str, read: fn(Rule) -> String, write: fn(&mut Rule, String)| {
        let store =
            move |value: Value| change(editor, at, |rule| write(rule, value.as_str().unwrap_or_default().to_owned()));
        Binding::new(None, format!("{}.{name}", place_of(at)), move || read(rule.get()).into(), store)
    };
    let label = bind("label", |rule| rule.label, |rule, text| rule.label = text);
    let condition = bind("condition", |rule| rule.condition, |rule, text| rule.condition = text);
    let alert = bind("alert", |rule| rule.alert, |rule, text| rule.alert = text);
    let on =
        bind("on", |rule| rule.on.map(String::from).unwrap_or_default(), |rule, text| rule.on = Some(Port::from(text)));
    let id = bind("id", |rule| rule.id, |rule, text| rule.id = text);

    let outputs = Memo::new(move |_| {
        let option = |port: Port| ChoiceOption { label: port_name(&port, &editor.logic.read()), value: port.into() };
        ports(editor).into_iter().map(option).collect::<Vec<_>>()
    });
    let link = move || {
        if is_of_link || kind == RuleKind::Metric {
            return view! { <Issues binding=on /> }.into_any();
        }
        let field = own_field(
            "on",
            "Link",
            "The rule sees the records that leave by this output.",
            Kind::Choice { options: outputs.get() },
        );
        view! { <Setting binding=on field /> }.into_any()
    };

    let store =
        move |value: Value| change(editor, at, |rule| rule.settings = value.as_object().cloned().unwrap_or_default());
    let settings = Binding::new(None, place_of(at), move || rule.get().settings.into(), store);
    let fields = Memo::new(move |_| kind.fields_for(&editor.expanded.read()));
    let generated = move || view! { <Fields binding=settings fields=fields.get() /> };
    // A metric rule's condition is about the metric, so that is chosen first.
    let (before, after) = if kind == RuleKind::Metric { (Some(generated), None) } else { (None, Some(generated)) };
    view! {
        <div class="rule-form">
            <Issues binding=id />
            <UnknownSettings binding=settings fields=kind.fields() />
            <Setting binding=label field=own_field("label", "Label", "Its name in the monitor.", Kind::Text) literal=true />
            {link}
            {before}
            <Setting binding=condition field=condition_field(kind) />
            <Setting binding=alert field=alert_field(kind) />
            {after}
        </div>
    }
    .into_any()
}

fn condition_field(kind: RuleKind) -> Field {
    let help = match kind {
        RuleKind::Metric => "The alert is raised when this is true. `value()` gives the metric.",
        RuleKind::Data => "The records for which this is true are counted.",
        RuleKind::Drift => {
            "`drift:names`, `drift:order`, `drift:size` and `drift:type` compare a record with the one before."
        }
    };
    let field = own_field("condition", "Condition", help, Kind::Expression { scope: kind.condition_scope() });
    Field { required: true, example: Some(kind.example().to_owned()), ..field }
}

fn alert_field(kind: RuleKind) -> Field {
    let help = "It may hold expressions. If it is blank, the alert tells what was found.";
    own_field("alert", "Alert text", help, Kind::Expression { scope: kind.alert_scope() })
}
