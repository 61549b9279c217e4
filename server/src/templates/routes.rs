//! Job templates over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_model::Parameters;
use millrace_protocol::{
    Job, ListQuery, NewInstances, NewTemplate, Page, Run, Template, TemplateInstance, TemplateQuery, VersionDetail,
};
use utoipa_axum::routes;

use super::instances::Dynamic;
use super::{commands, find, following, history, instances, pasted, views};
use crate::Hub;
use crate::access::may;
use crate::error::{Error, Result};
use crate::http::{Json, Path, Query, Routes, Upload};
use crate::pipelines::versions;
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_templates, create_template))
        .routes(routes!(get_template, edit_template, delete_template))
        .routes(routes!(get_template_version))
        .routes(routes!(archive_template))
        .routes(routes!(restore_template))
        .routes(routes!(read_template_rows))
        .routes(routes!(list_template_instances, create_template_instances))
        .routes(routes!(list_template_runs))
        .routes(routes!(detach_job))
}

/// Lists job templates by name.
#[utoipa::path(get, path = "/templates", tag = "templates", params(TemplateQuery), responses((status = OK, body = Page<Template>)))]
async fn list_templates(
    caller: Caller<may::ViewJobs>,
    State(hub): State<Hub>,
    Query(query): Query<TemplateQuery>,
) -> Result<Json<Page<Template>>> {
    views::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates a template for a published version.
#[utoipa::path(post, path = "/templates", tag = "templates", responses((status = OK, body = Template)))]
async fn create_template(
    caller: Caller<may::OperateJobs>,
    State(hub): State<Hub>,
    Json(new): Json<NewTemplate>,
) -> Result<Json<Template>> {
    hub.store.write(&caller.actor, async |tx| commands::create(tx, &hub, &new).await).await.map(Json)
}

/// Gives a template.
#[utoipa::path(get, path = "/templates/{id}", tag = "templates", responses((status = OK, body = Template)))]
async fn get_template(
    caller: Caller<may::ReadTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Template>> {
    views::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Gives the version that a template is on. Reading the template is enough for that.
#[utoipa::path(get, path = "/templates/{id}/version", tag = "templates", responses((status = OK, body = VersionDetail)))]
async fn get_template_version(
    caller: Caller<may::ReadTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<VersionDetail>> {
    let tx = hub.store.read(&caller.actor).await?;
    let template = find(&tx, &id).await?;
    versions::get(&tx, &template.pipeline_id, Some(&template.version_id)).await.map(Json)
}

/// Edits a template and its attached instances, restarting those that must. It is refused if one could not follow.
#[utoipa::path(put, path = "/templates/{id}", tag = "templates", responses((status = OK, body = Template)))]
async fn edit_template(
    caller: Caller<may::WriteTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewTemplate>,
) -> Result<Json<Template>> {
    following::edit(&hub, &caller.actor, &id, &new).await.map(Json)
}

/// Deletes a template that has no attached instance, with its history.
#[utoipa::path(delete, path = "/templates/{id}", tag = "templates", responses((status = NO_CONTENT)))]
async fn delete_template(
    caller: Caller<may::WriteTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| commands::delete(tx, &hub, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Keeps a template from making further instances. Those that it has carry on.
#[utoipa::path(post, path = "/templates/{id}/archive", tag = "templates", responses((status = OK, body = Template)))]
async fn archive_template(
    caller: Caller<may::WriteTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Template>> {
    hub.store.write(&caller.actor, async |tx| commands::set_archived(tx, &id, true).await).await.map(Json)
}

/// Lets an archived template make instances again.
#[utoipa::path(post, path = "/templates/{id}/restore", tag = "templates", responses((status = OK, body = Template)))]
async fn restore_template(
    caller: Caller<may::WriteTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Template>> {
    hub.store.write(&caller.actor, async |tx| commands::set_archived(tx, &id, false).await).await.map(Json)
}

/// Reads CSV or JSON as rows of values for a template's dynamic parameters. It stores nothing.
#[utoipa::path(
    post, path = "/templates/{id}/rows", tag = "templates",
    request_body(content_type = "text/plain", description = "CSV whose first line names parameters, or a JSON list of objects"),
    responses((status = OK, body = Vec<Object>))
)]
async fn read_template_rows(
    caller: Caller<may::ExecuteTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Upload(text): Upload,
) -> Result<Json<Vec<Parameters>>> {
    let tx = hub.store.read(&caller.actor).await?;
    pasted::rows(&text, &Dynamic::of(&tx, &find(&tx, &id).await?).await?).map(Json)
}

/// Lists the jobs that are, or were, attached to a template, newest first.
#[utoipa::path(get, path = "/templates/{id}/instances", tag = "templates", params(ListQuery), responses((status = OK, body = Page<TemplateInstance>)))]
async fn list_template_instances(
    caller: Caller<may::ReadTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<TemplateInstance>>> {
    history::list(&hub.store.read(&caller.actor).await?, &id, &query).await.map(Json)
}

/// Creates a job for each row, or none at all, and starts them.
#[utoipa::path(post, path = "/templates/{id}/instances", tag = "templates", responses((status = OK, body = Vec<Job>)))]
async fn create_template_instances(
    caller: Caller<may::ExecuteTemplate>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<NewInstances>,
) -> Result<Json<Vec<Job>>> {
    // A caller who hangs up must not leave only some of them started.
    let launch = tokio::spawn(async move { instances::launch(&hub, &caller.actor, &id, &request).await });
    launch.await.map_err(Error::internal)?.map(Json)
}

/// Lists the runs that a job had while it was attached, newest first. They outlive the job.
#[utoipa::path(get, path = "/templates/{id}/instances/{job}/runs", tag = "templates", responses((status = OK, body = Vec<Run>)))]
async fn list_template_runs(
    caller: Caller<may::ReadTemplate>,
    State(hub): State<Hub>,
    Path((id, job)): Path<(String, String)>,
) -> Result<Json<Vec<Run>>> {
    history::runs(&hub.store.read(&caller.actor).await?, &id, &job).await.map(Json)
}

/// Frees a job from its template for good. It keeps its settings, and runs on if it is running.
#[utoipa::path(post, path = "/jobs/{id}/detach", tag = "templates", responses((status = OK, body = Job)))]
async fn detach_job(
    caller: Caller<may::WriteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| history::detach(tx, &hub, &id).await).await.map(Json)
}
