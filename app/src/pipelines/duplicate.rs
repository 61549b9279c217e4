//! Copying a pipeline or a fragment.

use leptos::prelude::*;
use millrace_protocol::{Duplicate, Named};

use super::new::Opening;
use crate::api;
use crate::kit::*;

/// Opens the copy in the designer.
#[component]
pub fn DuplicateDialog(
    pipeline: Named,
    /// The id of the version to copy, instead of the working copy.
    #[prop(optional)]
    version: Option<String>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (name, opening) = (RwSignal::new(format!("Copy of {}", pipeline.name)), Opening::new());
    let title = format!("Duplicate “{}”", pipeline.name);
    let duplicate = move || {
        opening
            .open(api::pipelines::duplicate(&pipeline.id, &Duplicate { name: name.get(), version: version.clone() }));
    };
    view! {
        <Dialog
            title
            description=crate::local::hub_or_engine(
                "The copy is a draft with the same labels and secrets, and a history of its own.",
                "The copy is a local pipeline with the same secrets, and no offset or history.",
            )
            on_close
            on_submit=duplicate
        >
            <TextField label="Name" value=name required=true error=opening.submission.field_error("name") />
            <ErrorBanner message=opening.submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=opening.submission.busy>"Duplicate"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
