//! A subscription's condition: none, one comparison that is put together from choices, or any expression.

use leptos::prelude::*;
use millrace_protocol::{EventKind, JOB_FAILED};

use super::inputs::select;
use crate::api::Submission;
use crate::kit::*;

/// The last is for changes of a job's status alone.
const MODES: [(&str, &str); 4] = [
    ("always", "For every event"),
    ("simple", "If a value matches"),
    ("expression", "If an expression is true"),
    ("failed", "If the job has failed"),
];
/// Each is the shape of its expression, in which `#` is the name and `@` the value.
const TESTS: [(&str, &str); 5] = [
    ("${# == '@'}", "is"),
    ("${# != '@'}", "is not"),
    ("${str:contains(#, '@')}", "contains"),
    ("${# > '@'}", "is more than"),
    ("${# < '@'}", "is less than"),
];

#[derive(Clone, Copy)]
pub struct ConditionForm {
    event: Memo<EventKind>,
    mode: RwSignal<String>,
    name: RwSignal<String>,
    test: RwSignal<String>,
    value: RwSignal<String>,
    expression: RwSignal<String>,
}

impl ConditionForm {
    pub fn new(condition: &str, event: Memo<EventKind>) -> Self {
        let (mode, (name, test, value)) = match comparison(condition, event.get_untracked()) {
            Some(parts) => ("simple", parts),
            None if condition == JOB_FAILED => ("failed", ("", TESTS[0].0, "")),
            None => (if condition.is_empty() { "always" } else { "expression" }, ("", TESTS[0].0, "")),
        };
        let [mode, name, test, value, expression] =
            [mode, name, test, value, condition].map(|text| RwSignal::new(text.to_owned()));
        Self { event, mode, name, test, value, expression }
    }

    pub fn text(self) -> String {
        match self.mode.read().as_str() {
            "always" => String::new(),
            "simple" => self.assembled(),
            "failed" => JOB_FAILED.to_owned(),
            _ => self.expression.get(),
        }
    }

    pub fn mode_field(self) -> AnyView {
        let field = move || {
            let modes =
                if self.event.get() == EventKind::JobStatusChanged { &MODES[..] } else { &MODES[..MODES.len() - 1] };
            keep_among(self.mode, &modes.iter().map(|(mode, _)| *mode).collect::<Vec<_>>());
            select("Send", self.mode, modes)
        };
        field.into_any()
    }

    pub fn fields(self, submission: Submission) -> AnyView {
        let Self { event, mode, name, test, value, expression } = self;
        let choices = Memo::new(move |_| event.get().choices(&name.read()));
        Effect::new(move || keep_among(name, &event.get().names()));
        Effect::new(move || keep_among(value, choices.get()));
        // The expression starts from what has been put together.
        Effect::new(move || {
            if *mode.read() == "simple" {
                expression.set(self.assembled());
            }
        });
        let error = submission.field_error("condition");
        let operand = move || match choices.get() {
            [] => view! { <TextField label="Compared with" value error /> }.into_any(),
            choices => select("Compared with", value, &paired(choices)),
        };
        let fields = move || match mode.get().as_str() {
            "always" | "failed" => ().into_any(),
            "simple" => view! {
                <div class="comparison">
                    {move || select("Value", name, &paired(&event.get().names()))}
                    {select("Test", test, &TESTS)}
                    {operand}
                </div>
            }
            .into_any(),
            _ => view! {
                <TextField
                    label="Condition"
                    value=expression
                    placeholder="${TO_STATUS == 'INACTIVE' && TO_COLOR == 'RED'}"
                    hint="Compare the values below, and join comparisons with &&, || and !."
                    error
                />
            }
            .into_any(),
        };
        fields.into_any()
    }

    fn assembled(self) -> String {
        let value = self.value.read().replace('\\', "\\\\").replace('\'', "\\'");
        self.test.read().replace('#', &self.name.read()).replace('@', &value)
    }
}

/// The name, the test and the value, if the simple form can show the condition.
fn comparison(condition: &str, event: EventKind) -> Option<(&'static str, &'static str, &str)> {
    let mut shapes = event.names().into_iter().flat_map(|name| TESTS.map(|(test, _)| (name, test)));
    shapes.find_map(|(name, test)| {
        let (before, after) = test.split_once('@')?;
        let value = condition.strip_prefix(&before.replace('#', name))?.strip_suffix(after)?;
        let choices = event.choices(name);
        (!value.contains(['\'', '\\']) && (choices.is_empty() || choices.contains(&value)))
            .then_some((name, test, value))
    })
}

fn keep_among(chosen: RwSignal<String>, options: &[&str]) {
    if let Some(first) = options.first().filter(|_| !options.contains(&chosen.get_untracked().as_str())) {
        chosen.set(first.to_string());
    }
}

fn paired<'a>(words: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    words.iter().map(|word| (*word, *word)).collect()
}
