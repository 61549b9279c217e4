//! The Offsets tab: how far each instance has read, and putting it elsewhere.

use icondata_lu::LuUpload;
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_protocol::{Job, JobAction, MAX_DOCUMENT_BYTES, Subject};
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

use crate::api::{self, Live, Remote, Submission};
use crate::jobs::is_busy;
use crate::jobs::monitor::OffsetView;
use crate::kit::*;
use crate::page::loaded;

#[component]
pub fn Offsets(job: Memo<Job>) -> impl IntoView {
    let id = StoredValue::new(job.read_untracked().id.clone());
    let changed = Live::expect().about(id.get_value());
    let offsets = Remote::new(move || {
        changed.track();
        api::jobs::offsets(&id.read_value())
    });
    offsets.poll_while(move || is_busy(&job.read()));
    let (uploading, is_open) = (RwSignal::new(None), Memo::new(move |_| job.read().offers(JobAction::ResetOrigin)));
    let list = loaded(offsets, move |offsets| {
        let children = move |instance: u32| {
            let offset =
                Memo::new(move |_| Some(offsets.read().iter().find(|one| one.instance == instance)?.offset.clone()));
            view! {
                <OffsetView instance offset>
                    <button data-needs="job_operator"
                        type="button"
                        class="btn small"
                        disabled=move || !is_open.get()
                        on:click=move |_| uploading.set(Some(instance))
                    >
                        <Icon icon=LuUpload />
                        "Upload"
                    </button>
                </OffsetView>
            }
        };
        view! { <For each=move || 1..=job.read().settings.instance_count key=|number| *number children /> }.into_any()
    });
    let note = move || match is_open.get() {
        true => "The next run starts from here. Upload an offset to start it elsewhere.",
        false => "Engines report these every second. One can be uploaded only while the job is inactive.",
    };
    let dialog =
        move |instance| view! { <UploadDialog id=id.get_value() instance on_close=move || uploading.set(None) /> };
    view! {
        <div class="card-header"><p class="muted">{note}</p></div>
        <div class="offsets">{list}</div>
        {move || uploading.get().map(dialog)}
    }
    .into_any()
}

#[component]
fn UploadDialog(id: String, instance: u32, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    let (text, fault) = (RwSignal::new(String::new()), RwSignal::new(None));
    let take = move |files: Vec<File>| {
        let Some(file) = files.into_iter().next() else { return };
        submission.error.set(None);
        spawn_local(async move {
            let content = read(&file).await;
            fault.try_set(
                content.is_none().then(|| format!("“{}” cannot be read, or is too large for an offset.", file.name())),
            );
            content.map(|content| text.try_set(content));
        });
    };
    let submit = move || {
        submission.error.set(None);
        let offset = match serde_json::from_str(&text.read()) {
            Ok(offset) => offset,
            Err(error) => return fault.set(Some(format!("This is not JSON: {error}."))),
        };
        fault.set(None);
        let id = id.clone();
        submission.run(api::jobs::upload_offset(&id, instance, offset), move |_| {
            toasts.success(format!("Instance {instance} starts from this offset on its next run."));
            live.refresh_one(Subject::Job, &id);
            on_close.run(());
        });
    };
    view! {
        <Dialog
            title=format!("Upload an offset for instance {instance}")
            description="It replaces the present one, and clears what the stages remember. Records before it are \
                         skipped, and those after it are read."
            wide=true
            on_close
            on_submit=submit
        >
            <DropZone
                title="Drop a file here, or choose it"
                text="One that Millrace gave, or the offset.json of StreamSets (version 2)"
                compact=true
                on_files=take
            />
            <label class="field">
                "Or paste the offset"
                <textarea class="input mono" rows="9" required spellcheck="false" bind:value=text></textarea>
            </label>
            <ErrorBanner message=fault />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Upload"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}

async fn read(file: &File) -> Option<String> {
    (file.size() <= MAX_DOCUMENT_BYTES as f64).then_some(())?;
    JsFuture::from(file.text()).await.ok()?.as_string()
}
