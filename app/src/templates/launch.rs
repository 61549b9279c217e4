//! Creating instances of a template.

use icondata_lu::{LuClipboardPaste, LuPlus};
use leptos::prelude::*;
use millrace_model::Parameters;
use millrace_protocol::{MAX_NEW_INSTANCES, NewInstances, Subject, Suffix, Template};

use super::grid::{grid, holds_secret};
use crate::api::{self, Live, Submission};
use crate::kit::*;

/// The choices of suffix that are no parameter's. No parameter's name has a space.
const COUNTER: &str = "A counter";
const TIME_STAMP: &str = "A time stamp";

/// `values` has every parameter, with the template's value.
#[component]
pub fn LaunchDialog(template: Template, mut values: Parameters, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    values.retain(|name, _| !template.static_parameters.contains(name));
    let nameable = values.iter().filter(|(name, value)| !holds_secret(name, value));
    let mut suffixes = [COUNTER, TIME_STAMP].map(|choice| (choice.to_owned(), choice.to_owned())).to_vec();
    suffixes.extend(nameable.map(|(name, _)| (name.clone(), format!("The value of {name}"))));
    let (id, columns) = (StoredValue::new(template.id), StoredValue::new(values));
    let (rows, suffix) = (RwSignal::new(vec![Parameters::new()]), RwSignal::new(COUNTER.to_owned()));
    let [attached, start, delete_when_done, is_pasting] = [true, true, false, false].map(RwSignal::new);
    let pasted = RwSignal::new(String::new());

    let set_pasting = move |wanted| {
        submission.error.set(None);
        is_pasting.set(wanted);
    };
    let add_pasted = move || {
        submission.run(api::templates::rows(&id.read_value(), &pasted.read()), move |read| {
            rows.write().retain(|row| !row.is_empty());
            rows.write().extend(read);
            pasted.set(String::new());
            set_pasting(false);
        });
    };
    let create = move || {
        let new = NewInstances {
            rows: rows.get(),
            suffix: match suffix.get().as_str() {
                COUNTER => Suffix::Counter,
                TIME_STAMP => Suffix::TimeStamp,
                name => Suffix::Parameter(name.to_owned()),
            },
            attached: attached.get(),
            start: start.get(),
            delete_when_done: attached.get() && delete_when_done.get(),
        };
        submission.run(api::templates::create_instances(&id.read_value(), &new), move |jobs| {
            let done = if new.start { "Started" } else { "Created" };
            let place = if new.attached { "" } else { ", detached. See the Jobs page" };
            toasts.success(format!("{done} {}{place}.", format::plural(jobs.len(), "instance")));
            live.refresh(Subject::Template);
            on_close.run(());
        });
    };
    let form = move || {
        let tick = move |switch: RwSignal<bool>, label: &'static str, needs_attachment: bool| {
            view! {
                <label class="tick">
                    <input type="checkbox" bind:checked=switch disabled=move || needs_attachment && !attached.get() />
                    {label}
                </label>
            }
        };
        let has_columns = !columns.read_value().is_empty();
        let hint = match has_columns {
            true => "An empty cell keeps the template’s value.",
            false => "The template has no dynamic parameter, so its instances are all alike.",
        };
        let action = move || {
            let verb = if start.get() { "Create and start" } else { "Create" };
            format!("{verb} {}", format::plural(rows.read().len(), "instance"))
        };
        view! {
            <div class="field">
                {grid(columns, rows, submission)}
                <div class="row">
                    <Button icon=LuPlus label="Add a row" on_click=move || rows.write().push(Parameters::new()) />
                    {has_columns.then(|| view! { <Button icon=LuClipboardPaste label="Paste CSV or JSON" on_click=move || set_pasting(true) /> })}
                    <span class="field-note">{hint}</span>
                </div>
            </div>
            <div class="field-columns">
                <SelectField label="End each name with" value=suffix options=suffixes.clone() />
                <div class="field">
                    {tick(start, "Start them now", false)}
                    {tick(attached, "Attach them, so that they follow the template’s edits", false)}
                    {tick(delete_when_done, "Delete each when it finishes with no error record", true)}
                </div>
            </div>
            <DialogActions on_cancel=on_close>
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy>{action}</SubmitButton>
            </DialogActions>
        }
        .into_any()
    };
    let content = move || match is_pasting.get() {
        true => untrack(|| paste_form(columns, pasted, submission, Callback::new(move |()| set_pasting(false)))),
        false => untrack(form.clone()),
    };
    view! {
        <Dialog
            title=format!("Create instances of “{}”", template.name)
            description=format!("Each row becomes a job, up to {MAX_NEW_INSTANCES} at a time. If one is refused, none is created.")
            wide=true
            on_close
            on_submit=move || if is_pasting.get() { add_pasted() } else { create() }
        >
            {content}
        </Dialog>
    }
    .into_any()
}

fn paste_form(
    columns: StoredValue<Parameters>,
    pasted: RwSignal<String>,
    submission: Submission,
    back: Callback<()>,
) -> AnyView {
    let heading = columns.get_value().into_keys().collect::<Vec<_>>().join(",");
    let area = NodeRef::<leptos::html::Textarea>::new();
    area.on_load(|area| request_animation_frame(move || drop(area.focus())));
    view! {
        <div class="field">
            <label for="pasted-rows">"CSV or JSON"</label>
            <textarea node_ref=area id="pasted-rows" class="input mono" rows="10" spellcheck="false" required placeholder=heading bind:value=pasted />
            <p class="field-note">"CSV or cells from a spreadsheet, with the parameters’ names in the first line; or a JSON list of objects."</p>
        </div>
        <DialogActions on_cancel=back>
            <ErrorBanner message=submission.message() />
            <SubmitButton busy=submission.busy>"Add the rows"</SubmitButton>
        </DialogActions>
    }
    .into_any()
}
