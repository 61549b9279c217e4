//! Save as test: the engine makes a test of a preview, and the author sees all of it before any of it is stored.

use leptos::prelude::*;
use millrace_model::testing::PipelineTest;
use millrace_protocol::{DraftTest, DraftedTest};

use super::{problems, source};
use crate::api::{self, Submission};
use crate::designer::editor::Editor;
use crate::kit::{Banner, Dialog, DialogActions, ErrorBanner, Loading, SubmitButton, TextField, Toasts, Tone, format};

#[component]
pub fn SaveTestDialog(engine: String, request: DraftTest, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (editor, toasts, submission) = (Editor::expect(), Toasts::expect(), Submission::default());
    let name = RwSignal::new(editor.logic.read_untracked().unused_test_name("Preview"));
    let (drafted, ignored) = (RwSignal::new(None::<DraftedTest>), RwSignal::new(String::new()));
    submission.run(api::engine::draft_test(&engine, &request), move |answer| {
        ignored.set(answer.test.ignore.join(", "));
        drafted.set(Some(answer));
    });
    let test = Memo::new(move |_| {
        let DraftedTest { test, .. } = drafted.get().filter(|drafted| drafted.result.has_passed())?;
        // A field that the engine found may have a comma in its name.
        let ignore = match ignored.get() {
            typed if typed == test.ignore.join(", ") => test.ignore,
            typed => typed.split(',').map(str::trim).filter(|path| !path.is_empty()).map(Into::into).collect(),
        };
        Some(PipelineTest { name: name.read().trim().to_owned(), ignore, ..test })
    });
    let name_error = Signal::derive(move || {
        let is_taken = editor.logic.read().tests.iter().any(|test| test.name == name.read().trim());
        is_taken.then(|| "Another test has this name.".to_owned())
    });
    let is_blocked = Signal::derive(move || {
        test.read().as_ref().is_none_or(|test| test.name.is_empty()) || name_error.read().is_some()
    });
    let on_submit = move || {
        let Some(test) = test.get_untracked().filter(|_| !is_blocked.get_untracked()) else { return };
        on_close.run(());
        toasts.success(format!("Added “{}” to the Tests tab of the properties.", test.name));
        editor.edit(|document, _| document.tests.push(test));
    };
    let body = move || {
        match drafted.get() {
        None => submission.busy.get().then(|| view! { <Loading label="The engine is trying the test" /> }).into_any(),
        Some(DraftedTest { result, .. }) if !result.has_passed() => view! {
            <Banner tone=Tone::Danger>
                <p>"Run again on the same records, the pipeline does not give what the preview showed. Such a test could not pass."</p>
            </Banner>
            <div class="change-section">{problems(result.problems)}</div>
        }
        .into_any(),
        Some(DraftedTest { test: first, .. }) => view! {
            <TextField
                label="Fields not to compare"
                value=ignored
                placeholder="/id, /items[*]/seen"
                hint="Those that came out differently in a second run are filled in. Add any that change from day to day."
            />
            <Banner tone=Tone::Warning><p>{disclosure(&first)}</p></Banner>
            {move || test.read().as_ref().map(source)}
        }
        .into_any(),
    }
    };
    let description = "The test gives the previewed records to the pipeline, and expects the same results.";
    view! {
        <Dialog title="Save as test" description wide=true on_close on_submit>
            <TextField label="Name" value=name required=true error=name_error />
            {body}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=false disabled=is_blocked>"Save test"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}

fn disclosure(test: &PipelineTest) -> String {
    let read = test.input.records.iter().chain(test.input.outputs.values()).flatten().count() + test.input.errors.len();
    let place = if crate::local::is_local() { "in a file beside the pipeline's" } else { "in the hub" };
    let answers = if test.stand_ins.is_empty() { "" } else { ", what other systems answered," };
    format!(
        "All that is below will be stored {place}: {} as read{answers} and what the pipeline made of them. Whoever can read \
         the pipeline, a version or an export of it can read them.",
        format::plural(read, "record")
    )
}
