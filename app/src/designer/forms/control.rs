//! The control for each kind of setting.

use leptos::prelude::*;
use millrace_model::assist::Syntax;
use millrace_model::secrets::referenced_id;
use millrace_model::{ChoiceOption, Field, Kind};
use serde_json::Value;

use super::binding::text_of;
use super::code::{CodeInput, Look};
use super::connection::connection_choice;
use super::rows::{List, Table};
use super::{Binding, TextInput, TextStyle, descriptions_of, read_only};

/// `id` is what the setting's `<label>` points at. The entries of a list have no label, and take `name` instead.
#[component]
pub fn Control(
    binding: Binding,
    field: Field,
    id: String,
    name: Option<String>,
    /// For text that is never evaluated.
    #[prop(optional)]
    literal: bool,
) -> impl IntoView {
    let invalid = Signal::derive(move || !binding.issues().is_empty());
    let (look, style) = match &field.kind {
        Kind::Boolean => return view! { <Switch binding id name /> }.into_any(),
        Kind::Choice { options } => {
            return view! { <Choice binding options=options.clone() id name invalid /> }.into_any();
        }
        Kind::Connection { connection_type } => {
            return connection_choice(binding, connection_type.clone(), id, invalid);
        }
        Kind::OutputName => {
            return view! { <output id=id class="output-name">{move || binding.text()}</output> }.into_any();
        }
        Kind::List { item } => {
            let entry = Field { kind: (**item).clone(), default: None, ..field };
            return view! { <List binding entry /> }.into_any();
        }
        Kind::Table { columns } => {
            return view! { <Table binding columns=columns.clone() field=field.clone() /> }.into_any();
        }
        Kind::Text | Kind::Integer { .. } => (Look::Words, TextStyle::Plain),
        Kind::Sql { is_query: true } => (Look::Lines, TextStyle::Lines),
        Kind::FieldPath | Kind::Column | Kind::Sql { .. } | Kind::Expression { .. } => (Look::Code, TextStyle::Plain),
        Kind::LongText => (Look::Lines, TextStyle::Lines),
        Kind::Secret => (Look::Words, TextStyle::Secret),
    };
    let is_integer = matches!(field.kind, Kind::Integer { .. });
    let placeholder = field.default.as_ref().filter(|_| is_integer).map(text_of).or(field.example);
    let on_change =
        Callback::new(move |text: String| binding.set(if is_integer { integer_value(text) } else { text.into() }));
    // The editor draws its text a second time, which a secret must never be.
    let syntax = Syntax::of(&field.kind).filter(|_| !literal && style != TextStyle::Secret);
    // A reference can also stand where no secret is expected, as in a parameter that has been renamed.
    let is_sealed = Memo::new(move |_| binding.value.read().as_str().and_then(referenced_id).is_some());
    let input = move || {
        let (id, label, placeholder) = (id.clone(), name.clone(), placeholder.clone());
        match syntax.filter(|_| !is_sealed.get()) {
            Some(syntax) => view! { <CodeInput binding id label syntax look placeholder on_change /> }.into_any(),
            None => {
                let style = if syntax.is_some() { TextStyle::Secret } else { style };
                let (value, on_change) = (Signal::derive(move || binding.text()), move |text| on_change.run(text));
                view! { <TextInput id label style placeholder value invalid on_change /> }.into_any()
            }
        }
    };
    input.into_any()
}

/// What is no number, such as `${PORT}`, stays text for validation to judge. Nothing at all means the default.
fn integer_value(text: String) -> Value {
    match text.trim() {
        "" => Value::Null,
        digits => digits.parse::<i64>().map_or_else(|_| text.as_str().into(), Value::from),
    }
}

#[component]
fn Switch(binding: Binding, id: String, name: Option<String>) -> impl IntoView {
    view! {
        <input
            id=id.clone()
            type="checkbox"
            role="switch"
            class="switch"
            aria-label=name
            aria-describedby=descriptions_of(&id)
            disabled=read_only()
            prop:checked=move || binding.value.read().as_bool() == Some(true)
            on:change=move |event| binding.set(event_target_checked(&event).into())
        />
    }
}

#[component]
pub(super) fn Choice(
    binding: Binding,
    options: Vec<ChoiceOption>,
    id: String,
    name: Option<String>,
    invalid: Signal<bool>,
) -> impl IntoView {
    let values: Vec<_> = options.iter().map(|option| option.value.clone()).collect();
    // A value that is not on offer is shown as it is, rather than passed off as the first choice.
    let stray = move || {
        let text = Some(binding.text()).filter(|text| !values.contains(text))?;
        let label = if text.is_empty() { "Choose…".to_owned() } else { text };
        Some(view! { <option disabled prop:selected=true>{label}</option> })
    };
    let option = move |ChoiceOption { value, label }| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || binding.text() == own>{label}</option> }
    };
    view! {
        <select
            id=id.clone()
            class="input"
            aria-label=name
            aria-describedby=descriptions_of(&id)
            aria-invalid=move || invalid.get().then_some("true")
            disabled=read_only()
            on:change=move |event| binding.set(event_target_value(&event).into())
        >
            {stray}
            {options.into_iter().map(option).collect_view()}
        </select>
    }
}
