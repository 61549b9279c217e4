//! For a job's page: what feeds the job and what it feeds, among all the jobs that the user may read.

use leptos::prelude::*;
use millrace_protocol::{FlowDirection, MapNodeType, ReachedNode};

use super::scene::face_of;
use super::topology_path;
use crate::api::{self, Remote};
use crate::canvas::StageIcon;
use crate::jobs::job_path;
use crate::page::loaded;

#[component]
pub fn JobLineage(job: String) -> impl IntoView {
    let sides = [(FlowDirection::Upstream, "Upstream"), (FlowDirection::Downstream, "Downstream")];
    let sides = sides.map(|(direction, label)| side(job.clone(), direction, label));
    let topologies = Remote::new(move || api::topologies::with_job(&job));
    let drawn_in = move || {
        let all = topologies.with(|page| page.items.clone()).filter(|all| !all.is_empty())?;
        let links = all.into_iter().map(|one| view! { <a href=topology_path(&one.id)>{one.name}</a> });
        Some(view! { <p class="row muted">"Drawn in" {links.collect_view()}</p> })
    };
    view! { <div class="job-lineage">{sides.collect_view()}{drawn_in}</div> }.into_any()
}

fn side(job: String, direction: FlowDirection, label: &'static str) -> AnyView {
    let item = |ReachedNode { node, .. }| {
        let (face, path) = (face_of(&node), (node.node_type == MapNodeType::Job).then(|| job_path(&node.id)));
        view! {
            <li><StageIcon shapes=face.icon role=face.role /><div><a href=path>{face.title}</a><div class="detail">{face.label}</div></div></li>
        }
    };
    let list = loaded(Remote::new(move || api::topologies::lineage(job.clone(), direction)), move |lineage| {
        let list = move || match lineage.get().reached {
            none if none.is_empty() => view! { <p class="muted">"Nothing that its stages name."</p> }.into_any(),
            all => view! { <ul aria-label=label>{all.into_iter().map(item).collect_view()}</ul> }.into_any(),
        };
        list.into_any()
    });
    view! { <section><h2>{label}</h2>{list}</section> }.into_any()
}
