//! The values of new instances: a row for each, and a column for each dynamic parameter.

use icondata_lu::LuX;
use leptos::prelude::*;
use millrace_model::Parameters;
use millrace_model::secrets::{REFERENCE_PREFIX, is_secret_name};

use crate::api::Submission;
use crate::kit::IconButton;

pub fn holds_secret(name: &str, value: &str) -> bool {
    is_secret_name(name) || value.contains(REFERENCE_PREFIX)
}

/// `columns` are the template's values, which an empty cell keeps. The cells that `submission` was refused for are marked.
pub fn grid(columns: StoredValue<Parameters>, rows: RwSignal<Vec<Parameters>>, submission: Submission) -> AnyView {
    let count = Memo::new(move |_| rows.read().len());
    let fault = Memo::new(move |_| submission.error.read().as_ref().and_then(|error| error.field()).map(str::to_owned));
    let frame = NodeRef::<leptos::html::Div>::new();
    // The row at fault may be far down.
    Effect::new(move |_| {
        fault.read().as_ref()?;
        let frame = frame.get_untracked()?;
        request_animation_frame(move || _ = focus_fault(&frame));
        Some(())
    });
    let cell = move |at: usize, name: String, inherited: String| {
        let is_secret = holds_secret(&name, &inherited);
        let (label, name) = (format!("{name}, row {}", at + 1), StoredValue::new(name));
        let is_at_fault = move || {
            let rest = fault.get()?.strip_prefix(&format!("rows[{at}]"))?.to_owned();
            (rest.is_empty() || rest[1..] == *name.read_value()).then_some("true")
        };
        let write = move |event| {
            let (text, name) = (event_target_value(&event), name.get_value());
            rows.update(|rows| {
                _ = if text.is_empty() { rows[at].shift_remove(&name) } else { rows[at].insert(name, text) }
            });
        };
        view! {
            <td>
                <input
                    class="input"
                    type=if is_secret { "password" } else { "text" }
                    autocomplete=if is_secret { "new-password" } else { "off" }
                    aria-label=label
                    aria-invalid=is_at_fault
                    placeholder=if inherited.contains(REFERENCE_PREFIX) { "A stored secret".to_owned() } else { inherited }
                    prop:value=move || rows.read().get(at).and_then(|row| row.get(&*name.read_value())).cloned().unwrap_or_default()
                    on:input=write
                />
            </td>
        }
    };
    let row = move |at: usize| {
        let remove = move || {
            submission.error.set(None);
            rows.write().remove(at);
        };
        view! {
            <tr>
                <th scope="row">{at + 1}</th>
                {columns.get_value().into_iter().map(|(name, value)| cell(at, name, value)).collect_view()}
                <td>
                    <IconButton
                        icon=LuX
                        label=format!("Remove row {}", at + 1)
                        disabled=Signal::derive(move || count.get() == 1)
                        on_click=remove
                    />
                </td>
            </tr>
        }
        .into_any()
    };
    let headings = columns.get_value().into_keys().map(|name| view! { <th scope="col" class="mono">{name}</th> });
    view! {
        <div node_ref=frame class="value-grid">
            <table aria-label="Values">
                <thead><tr><th scope="col">"Row"</th>{headings.collect_view()}<td></td></tr></thead>
                <tbody><For each=move || 0..count.get() key=|at| *at children=row /></tbody>
            </table>
        </div>
    }
    .into_any()
}

fn focus_fault(frame: &web_sys::Element) -> Option<()> {
    use wasm_bindgen::JsCast;
    frame.query_selector("[aria-invalid]").ok()??.dyn_into::<web_sys::HtmlElement>().ok()?.focus().ok()
}
