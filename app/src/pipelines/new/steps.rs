//! The fields of each step.

use icondata_lu::{LuFilePlus, LuSparkles};
use leptos::html;
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::Sample;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::Form;
use crate::api::Remote;
use crate::engines::{AuthoringChoice, type_choice};
use crate::kit::*;
use crate::local::{hub_or_engine, is_local};
use crate::page::loaded;
use crate::pipelines::options;
use crate::pipelines::samples::{SAMPLE_TYPES, is_of_type, type_label};

pub(super) fn details(form: Form) -> AnyView {
    let start = (form.kind == PipelineKind::Pipeline).then(|| {
        view! {
            <fieldset class="field choices">
                <legend>"Start from"</legend>
                <Choice group="start" icon=LuFilePlus title="Blank Pipeline" chosen=form.from_sample value=false>
                    "Add stages to an empty canvas."
                </Choice>
                <Choice group="start" icon=LuSparkles title="Sample Pipeline" chosen=form.from_sample value=true>
                    "Adapt one that already works."
                </Choice>
            </fieldset>
        }
    });
    view! {
        <TextField label="Name" value=form.name required=true error=form.submission.field_error("name") />
        <TextField
            label="Description"
            value=form.description
            placeholder="Optional"
            error=form.submission.field_error("description")
        />
        {(!is_local()).then(|| type_choice(form.engine_type))}
        {start}
    }
    .into_any()
}

pub(super) fn sample(form: Form, samples: Remote<Vec<Sample>>) -> AnyView {
    let sample_type = RwSignal::new(String::new());
    let choice = move |sample: Sample| {
        let facts = format!("{} · {}", type_label(&sample), format::plural(sample.stage_count as usize, "stage"));
        view! {
            <Choice group="sample" title=sample.name chosen=form.sample value=Some(sample.id)>
                <span class="sample-description">{sample.description}</span>
                {facts}
            </Choice>
        }
    };
    let list = loaded(samples, move |all| {
        let fits = move |sample: &Sample| {
            sample.engine_type == form.engine_type.get() && is_of_type(sample, Some(&sample_type.read()))
        };
        let shown = Memo::new(move |_| all.get().into_iter().filter(fits).collect::<Vec<_>>());
        // What is chosen is always in view.
        Effect::new(move || {
            let shown = shown.get();
            if shown.iter().all(|sample| form.sample.read_untracked().as_ref() != Some(&sample.id)) {
                form.sample.set(shown.first().map(|sample| sample.id.clone()));
            }
        });
        view! {
            <div class="field" role="radiogroup" aria-label="Sample pipelines">
                <For each=move || shown.get() key=|sample| sample.id.clone() children=choice />
            </div>
            <Show when=move || shown.read().is_empty()>
                <p class="muted">
                    "There is none"
                    {hub_or_engine(". To offer a published pipeline here, choose Use as Sample Pipeline in its menu.", " for this type of engine.")}
                </p>
            </Show>
        }
        .into_any()
    });
    let types = [options(&[("", "All samples")]), options(SAMPLE_TYPES)].concat();
    let filter = (!is_local()).then(|| view! { <SelectField label="Sample type" value=sample_type options=types /> });
    view! { {filter}{list} }.into_any()
}

pub(super) fn engine(form: Form) -> AnyView {
    // No engine can take the focus until it has been tested. Then Enter is all that is left to press.
    let frame = NodeRef::<html::Div>::new();
    Effect::new(move |_| {
        let frame = frame.get().filter(|_| form.engine.read().is_some())?;
        request_animation_frame(move || focus_checked(&frame).unwrap_or_default());
        Some(())
    });
    view! {
        <div node_ref=frame class="stack step" tabindex="-1" autofocus>
            <p class="muted">"It supplies the stages, and runs previews and validation. You can change it later."</p>
            <AuthoringChoice engine_type=form.engine_type chosen=form.engine />
        </div>
    }
    .into_any()
}

fn focus_checked(frame: &HtmlElement) -> Option<()> {
    frame.query_selector("input:checked").ok()??.dyn_into::<HtmlElement>().ok()?.focus().ok()
}
