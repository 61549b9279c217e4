//! Creating a pipeline, blank or from a sample.

use icondata_lu::{LuFilePlus, LuSparkles};
use leptos::prelude::*;
use millrace_protocol::{Engine, NewPipeline, Sample};

use super::pipeline_path;
use crate::api::{self, Remote, Submission};
use crate::engines::Reachability;
use crate::kit::*;
use crate::page::use_go;

/// Creates a pipeline and opens it in the designer.
#[derive(Clone, Copy)]
pub struct Opening {
    pub submission: Submission,
    go: Callback<String>,
}

impl Opening {
    pub fn new() -> Self {
        Self { submission: Submission::default(), go: use_go() }
    }

    pub fn create(self, pipeline: &NewPipeline) {
        self.submission.run(api::pipelines::create(pipeline), move |made| self.go.run(pipeline_path(&made.summary.id)));
    }
}

/// The id of the first engine that is online, or else of any.
pub fn default_engine(engines: Remote<Vec<Engine>>) -> Option<String> {
    engines.with(|engines| engines.iter().min_by_key(|engine| !engine.online).map(|engine| engine.id.clone()))?
}

#[component]
pub fn NewPipelineDialog(
    engines: Remote<Vec<Engine>>,
    samples: Remote<Vec<Sample>>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (name, engine) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let sample = RwSignal::new(None::<Sample>);
    let opening = Opening::new();
    let create = move || {
        let (sample, description) = sample.get().map(|sample| (sample.id, sample.description)).unzip();
        let authoring_engine = Some(engine.get()).filter(|id| !id.is_empty());
        let description = description.unwrap_or_default();
        opening.create(&NewPipeline { name: name.get(), description, sample, authoring_engine });
    };

    // A sample lends its name, unless the user has typed one.
    let choose = move |choice: Option<Sample>| {
        let name_of = |sample: &Option<Sample>| sample.as_ref().map(|sample| sample.name.clone()).unwrap_or_default();
        if name.read().is_empty() || name.get() == name_of(&sample.read()) {
            name.set(name_of(&choice));
        }
        sample.set(choice);
    };
    let choice = move |choice: Option<Sample>| {
        let (icon, title, text) = match choice.clone() {
            Some(sample) => (LuSparkles, sample.name, sample.description),
            None => (LuFilePlus, "Blank canvas".to_owned(), "Add stages from the library and link them.".to_owned()),
        };
        let checked = choice == sample.get_untracked();
        view! {
            <label class="choice">
                <Icon icon />
                <span><strong>{title}</strong><span class="muted">{text}</span></span>
                <input type="radio" name="start" checked=checked on:change=move |_| choose(choice.clone()) />
            </label>
        }
    };
    view! {
        <Dialog title="New pipeline" on_close on_submit=create>
            <TextField label="Name" value=name required=true error=opening.submission.field_error("name") />
            <fieldset class="field">
                <legend>"Start from"</legend>
                {choice(None)}
                {move || samples.value.get().into_iter().flatten().map(Some).map(choice).collect_view()}
            </fieldset>
            <EngineField engines chosen=engine />
            <ErrorBanner message=opening.submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=opening.submission.busy>"Create pipeline"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

#[component]
fn EngineField(engines: Remote<Vec<Engine>>, chosen: RwSignal<String>) -> impl IntoView {
    let all = Memo::new(move |_| engines.value.get().unwrap_or_default());
    let engine = Memo::new(move |_| all.get().into_iter().find(|engine| engine.id == *chosen.read()));
    Effect::new(move || {
        if let Some(id) = default_engine(engines).filter(|_| engine.read_untracked().is_none()) {
            chosen.set(id);
        }
    });
    let option = |Engine { id, profile, online, .. }| {
        (id, if online { profile.name } else { format!("{} (offline)", profile.name) })
    };
    let options = Signal::derive(move || all.get().into_iter().map(option).collect());
    let none = || {
        view! {
            <Banner tone=Tone::Accent>
                <p>"You can draw without an engine. To preview and run, " <a href="/engines">"add one"</a> "."</p>
            </Banner>
        }
    };
    view! {
        <Show when=move || !all.read().is_empty() fallback=none>
            <SelectField label="Authoring engine" value=chosen options>
                <div class="spread">
                    "Supplies the stages and runs previews."
                    {move || engine.get().map(|engine| view! { <Reachability engine /> })}
                </div>
            </SelectField>
        </Show>
    }
}
