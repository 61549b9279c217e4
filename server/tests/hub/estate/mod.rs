//! Pulling, planning and applying an estate. A second organization stands for a second hub.

mod secrets;
mod versions;
mod whole;

use millrace_model::Pipeline;
use millrace_protocol::estate::{
    Estate, EstateAction, EstateEntry, EstatePlan, EstateStep, EstateWish, PipelineSpec, PulledEstate,
};
use serde_json::{Value, from_value, json};

use crate::harness::{Client, Reply};

impl Client {
    async fn pull(&self) -> Estate {
        self.get("/estate").await.ok::<PulledEstate>().estate
    }

    async fn plan(&self, wish: &EstateWish) -> EstatePlan {
        self.post("/estate/plan", json!(wish)).await.ok()
    }

    async fn carry_out(&self, wish: &EstateWish, plan: &EstatePlan) -> Reply {
        self.post("/estate/apply", json!({"wish": wish, "fingerprint": plan.fingerprint})).await
    }

    /// Also asserts that it does what was planned, and that there is then nothing left to do.
    async fn apply(&self, wish: &EstateWish) -> EstatePlan {
        let plan = self.plan(wish).await;
        assert_eq!(problems(&plan), "");
        assert_eq!(self.carry_out(wish, &plan).await.ok::<EstatePlan>(), plan);
        assert_eq!(actions(&self.plan(wish).await), [""; 0]);
        plan
    }

    /// The problems, once it is seen that the hub will not apply the plan.
    async fn refusal(&self, wish: &EstateWish) -> String {
        let (before, plan) = (self.pull().await, self.plan(wish).await);
        assert!(self.carry_out(wish, &plan).await.refused(409).message.starts_with("The plan refuses"));
        assert_eq!(self.pull().await, before);
        problems(&plan)
    }

    async fn create(&self, route: &str, body: Value) -> String {
        self.post(route, body).await.ok::<Value>()["id"].as_str().unwrap().to_owned()
    }
}

fn wish(estate: &Estate) -> EstateWish {
    EstateWish { estate: estate.clone(), ..EstateWish::default() }
}

fn pipeline(document: Pipeline) -> EstateEntry<PipelineSpec> {
    EstateEntry::new(PipelineSpec { document, labels: Vec::new(), draft: false }, 1)
}

fn entry<T: serde::de::DeserializeOwned>(spec: Value) -> EstateEntry<T> {
    EstateEntry::new(from_value(spec).unwrap(), 1)
}

/// All but the things that stay as they are.
fn actions(plan: &EstatePlan) -> Vec<String> {
    let changing = plan.steps.iter().filter(|step| step.action != EstateAction::Unchanged);
    changing.map(|step| format!("{:?} {}", step.action, step.key)).collect()
}

fn problems(plan: &EstatePlan) -> String {
    let all = plan.steps.iter().flat_map(|step| step.problems.iter().map(move |problem| (&step.key, problem)));
    all.map(|(key, it)| format!("{key} at {}: {}\n", it.place.as_deref().unwrap_or("-"), it.message)).collect()
}

fn step<'a>(plan: &'a EstatePlan, name: &str) -> &'a EstateStep {
    plan.steps.iter().find(|step| step.key.name == name).unwrap()
}

fn differences(plan: &EstatePlan, name: &str) -> Vec<String> {
    let side = |text: &Option<String>| text.clone().unwrap_or_default();
    step(plan, name)
        .differences
        .iter()
        .map(|it| format!("{}: {} > {}", it.setting, side(&it.old), side(&it.new)))
        .collect()
}
