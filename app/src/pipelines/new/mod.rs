//! Creating a pipeline or a fragment, step by step.

mod steps;

use leptos::prelude::*;
use millrace_model::{EngineType, PipelineKind};
use millrace_protocol::{NewPipeline, PipelineDetail, Sample};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::path_of;
use crate::api::{self, Call, Remote, Submission};
use crate::kit::*;
use crate::local::{ThisEngine, is_local};
use crate::page::use_go;

/// Sends a request that creates a pipeline, and opens that in the designer.
#[derive(Clone, Copy)]
pub struct Opening {
    pub submission: Submission,
    go: Callback<String>,
}

impl Opening {
    pub fn new() -> Self {
        Self { submission: Submission::default(), go: use_go() }
    }

    pub fn open(self, request: Call<PipelineDetail>) {
        self.submission.run(request, move |made| self.go.run(path_of(made.summary.kind, &made.summary.id)));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Details,
    Sample,
    Engine,
}

/// What has been chosen so far. Going back loses none of it.
#[derive(Clone, Copy)]
struct Form {
    kind: PipelineKind,
    name: RwSignal<String>,
    description: RwSignal<String>,
    engine_type: RwSignal<EngineType>,
    from_sample: RwSignal<bool>,
    sample: RwSignal<Option<String>>,
    engine: RwSignal<Option<String>>,
    submission: Submission,
}

#[component]
pub fn NewDialog(
    kind: PipelineKind,
    /// The sample to offer first.
    #[prop(optional)]
    sample: Option<Sample>,
    on_close: Callback<()>,
) -> impl IntoView {
    let (step, opening, samples) = (RwSignal::new(Step::Details), Opening::new(), Remote::new(api::pipelines::samples));
    let own_type =
        use_context::<ThisEngine>().and_then(|engine| engine.0.value.get_untracked()).map(|it| it.engine_type);
    let form = Form {
        kind,
        name: RwSignal::new(sample.as_ref().map(|sample| sample.name.clone()).unwrap_or_default()),
        description: RwSignal::default(),
        engine_type: RwSignal::new(sample.as_ref().map(|sample| sample.engine_type).or(own_type).unwrap_or_default()),
        from_sample: RwSignal::new(sample.is_some()),
        sample: RwSignal::new(sample.map(|sample| sample.id)),
        engine: RwSignal::new(None),
        submission: opening.submission,
    };
    Effect::new(move || {
        if let Some("name" | "description") = form.submission.error.read().as_ref().and_then(api::Error::field) {
            step.set(Step::Details);
        }
    });
    Effect::watch(move || form.engine_type.get(), move |_, _, _| form.engine.set(None), false);
    // Each step is a dialog, and only the first knows what had the focus before.
    let opener = StoredValue::new_local(document().active_element().and_then(|e| e.dyn_into::<HtmlElement>().ok()));
    on_cleanup(move || {
        if let Some(opener) = opener.try_get_value().flatten() {
            request_animation_frame(move || drop(opener.focus()));
        }
    });

    let dialog = move |now: Step| {
        let (title, body) = untrack(|| match (now, kind) {
            (Step::Details, PipelineKind::Pipeline) => ("New Pipeline".to_owned(), steps::details(form)),
            (Step::Details, PipelineKind::Fragment) => ("New Pipeline Fragment".to_owned(), steps::details(form)),
            (Step::Sample, _) => ("Select a Sample Pipeline".to_owned(), steps::sample(form, samples)),
            (Step::Engine, _) => {
                (format!("Select an Authoring {}", form.engine_type.get().label()), steps::engine(form))
            }
        });
        let submit = move || match form.after(now) {
            Some(next) => step.set(next),
            None => opening.open(api::pipelines::create(&form.request())),
        };
        let back = (now != Step::Details).then(|| {
            view! { <button type="button" class="btn" on:click=move |_| step.set(form.before(now))>"Back"</button> }
        });
        view! {
            <Dialog title wide=true on_close on_submit=submit>
                {body}
                <ErrorBanner message=form.submission.message() />
                <DialogActions on_cancel=on_close>
                    {back}
                    <SubmitButton busy=form.submission.busy disabled=Signal::derive(move || !form.is_complete(now))>
                        {move || if form.after(now).is_none() { "Create" } else { "Next" }}
                    </SubmitButton>
                </DialogActions>
            </Dialog>
        }
        .into_any()
    };
    // Keyed, so that each step opens anew and its first field takes the focus.
    view! { <For each=move || [step.get()] key=|step| *step children=dialog /> }.into_any()
}

impl Form {
    fn after(self, step: Step) -> Option<Step> {
        match step {
            Step::Details if self.from_sample.get() => Some(Step::Sample),
            Step::Details | Step::Sample => (!is_local()).then_some(Step::Engine),
            Step::Engine => None,
        }
    }

    fn before(self, step: Step) -> Step {
        if step == Step::Engine && self.from_sample.get() { Step::Sample } else { Step::Details }
    }

    fn is_complete(self, step: Step) -> bool {
        match step {
            Step::Details => true,
            Step::Sample => self.sample.read().is_some(),
            Step::Engine => self.engine.read().is_some(),
        }
    }

    fn request(self) -> NewPipeline {
        NewPipeline {
            name: self.name.get(),
            description: self.description.get(),
            kind: self.kind,
            engine_type: self.engine_type.get(),
            sample: self.sample.get().filter(|_| self.from_sample.get()),
            authoring_engine: self.engine.get(),
            ..Default::default()
        }
    }
}
