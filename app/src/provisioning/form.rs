//! Creating, editing and upgrading a deployment.

use leptos::prelude::*;
use millrace_protocol::{Deployment, EngineSpec, MAX_DEPLOYMENT_ENGINES, NewDeployment, Subject};

use super::{deployment_path, number, use_agents};
use crate::api::{self, Live, Submission};
use crate::engines::{parse_labels, type_choice};
use crate::kit::*;
use crate::page::use_go;

const EXAMPLE: &str = "spec:\n  containers:\n    - name: engine\n      args: [--allow-folder=/data]";

#[component]
pub fn DeploymentDialog(edited: Option<Deployment>, on_close: Callback<()>) -> impl IntoView {
    let (live, go, submission) = (Live::expect(), use_go(), Submission::default());
    let (id, name, agent, count, before) = match edited {
        Some(Deployment { id, name, agent, count, spec, .. }) => (Some(id), name, agent.map(|it| it.id), count, spec),
        None => (None, String::new(), None, 1, EngineSpec::default()),
    };
    let [name, agent, count] = [name, agent.unwrap_or_default(), count.to_string()].map(RwSignal::new);
    let (is_new, fields) = (id.is_none(), SpecFields::new(before.clone()));
    let is_upgrade = Memo::new(move |_| !is_new && fields.read() != before);
    let submit = move || {
        let count = number(count).unwrap_or_default();
        let new = NewDeployment { name: name.get(), agent: agent.get(), count, spec: fields.read() };
        submission.run(api::provisioning::save(id.as_deref(), &new), move |saved| match is_new {
            true => go.run(deployment_path(&saved.id)),
            false => {
                live.refresh(Subject::Deployment);
                on_close.run(());
            }
        });
    };
    let verb = move || match (is_new, is_upgrade.get()) {
        (true, _) => "Create",
        (false, true) => "Upgrade",
        (false, false) => "Save",
    };
    let (title, description) = match is_new {
        true => ("New deployment", "Its engines are all alike. They run once you start it."),
        false => ("Edit deployment", "Any change but of name or number starts new engines, and then drains the old."),
    };
    view! {
        <Dialog title description wide=true on_close on_submit=submit>
            <div class="field-columns">
                <TextField label="Name" value=name required=true error=submission.field_error("name") />
                {is_new.then(|| agent_field(agent))}
                <NumberField label="Engines" value=count range=(0, MAX_DEPLOYMENT_ENGINES.into()) />
            </div>
            {fields.view(submission)}
            <DialogActions on_cancel=on_close>
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy>{verb}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

fn agent_field(value: RwSignal<String>) -> AnyView {
    let agents = use_agents();
    let options = Memo::new(move |_| {
        agents.value.get().unwrap_or_default().into_iter().map(|agent| (agent.id, agent.name)).collect::<Vec<_>>()
    });
    Effect::new(move || {
        if let Some((first, _)) = options.read().first().filter(|_| value.read_untracked().is_empty()) {
            value.set(first.clone());
        }
    });
    view! { <SelectField label="Agent" value options /> }.into_any()
}

#[derive(Clone, Copy)]
struct SpecFields {
    engine_type: RwSignal<millrace_model::EngineType>,
    image: RwSignal<String>,
    labels: RwSignal<String>,
    libraries: RwSignal<String>,
    cpu: RwSignal<String>,
    memory: RwSignal<String>,
    pod_override: RwSignal<String>,
}

impl SpecFields {
    fn new(spec: EngineSpec) -> Self {
        let limit = |limit: Option<u32>| RwSignal::new(limit.map(|limit| limit.to_string()).unwrap_or_default());
        Self {
            engine_type: RwSignal::new(spec.engine_type),
            image: RwSignal::new(spec.image),
            labels: RwSignal::new(spec.labels.join(", ")),
            libraries: RwSignal::new(spec.libraries.join(", ")),
            cpu: limit(spec.cpu_millis),
            memory: limit(spec.memory_mib),
            pod_override: RwSignal::new(spec.pod_override),
        }
    }

    fn read(self) -> EngineSpec {
        EngineSpec {
            engine_type: self.engine_type.get(),
            image: self.image.get(),
            labels: parse_labels(&self.labels.read()),
            libraries: parse_labels(&self.libraries.read()),
            cpu_millis: number(self.cpu),
            memory_mib: number(self.memory),
            pod_override: self.pod_override.get(),
        }
    }

    fn view(self, submission: Submission) -> AnyView {
        let error = |field| submission.field_error(field);
        view! {
            <TextField
                label="Image"
                value=self.image
                required=true
                placeholder=concat!("registry.example.com/millrace:", env!("CARGO_PKG_VERSION"))
                error=error("image")
            />
            {type_choice(self.engine_type)}
            <div class="field-columns">
                <TextField label="Labels" value=self.labels hint="Separated by commas." error=error("labels") />
                <TextField
                    label="Stage libraries"
                    value=self.libraries
                    placeholder="The usual ones"
                    hint="Only these, separated by commas."
                    error=error("libraries")
                />
            </div>
            <div class="field-columns">
                <NumberField label="CPU of each, in millicores" value=self.cpu range=(10, 1_024_000) placeholder="No limit" />
                <NumberField label="Memory of each, in MiB" value=self.memory range=(64, 16_777_216) placeholder="No limit" />
            </div>
            <label class="field">
                "Pod template override, in YAML"
                <textarea class="input mono" rows="4" spellcheck="false" placeholder=EXAMPLE bind:value=self.pod_override></textarea>
            </label>
        }
        .into_any()
    }
}
