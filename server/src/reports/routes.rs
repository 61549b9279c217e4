//! Reports over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use millrace_protocol::{
    DeliveryReport, GenerateReport, ListQuery, MailReport, NewReportDefinition, Page, ReportDefinition, ReportHeading,
};
use utoipa_axum::routes;

use super::{definitions, generation, mailing, stored, table};
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes, attachment};
use crate::security::Caller;
use crate::{Hub, spreadsheet};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_report_definitions, create_report_definition))
        .routes(routes!(get_report_definition, edit_report_definition, delete_report_definition))
        .routes(routes!(generate_report))
        .routes(routes!(list_stored_reports))
        .routes(routes!(get_stored_report))
        .routes(routes!(download_stored_report))
        .routes(routes!(mail_stored_report))
}

/// Lists the definitions of reports by name.
#[utoipa::path(
    get, path = "/reports", tag = "reports", params(ListQuery),
    responses((status = OK, body = Page<ReportDefinition>))
)]
async fn list_report_definitions(
    caller: Caller<may::OperateReports>,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<ReportDefinition>>> {
    definitions::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Defines a report on a job or a topology that the caller may read.
#[utoipa::path(post, path = "/reports", tag = "reports", responses((status = OK, body = ReportDefinition)))]
async fn create_report_definition(
    caller: Caller<may::OperateReports>,
    State(hub): State<Hub>,
    Json(new): Json<NewReportDefinition>,
) -> Result<Json<ReportDefinition>> {
    hub.store.write(&caller.actor, async |tx| definitions::create(tx, &new).await).await.map(Json)
}

/// Gives a definition.
#[utoipa::path(get, path = "/reports/{id}", tag = "reports", responses((status = OK, body = ReportDefinition)))]
async fn get_report_definition(
    caller: Caller<may::ReadReport>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<ReportDefinition>> {
    definitions::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces all that can be edited. Its stored reports stay as they are.
#[utoipa::path(put, path = "/reports/{id}", tag = "reports", responses((status = OK, body = ReportDefinition)))]
async fn edit_report_definition(
    caller: Caller<may::WriteReport>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewReportDefinition>,
) -> Result<Json<ReportDefinition>> {
    hub.store.write(&caller.actor, async |tx| definitions::edit(tx, &id, &new).await).await.map(Json)
}

/// Deletes a definition, with its stored reports and its schedules.
#[utoipa::path(delete, path = "/reports/{id}", tag = "reports", responses((status = NO_CONTENT)))]
async fn delete_report_definition(
    caller: Caller<may::WriteReport>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| definitions::delete(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Generates and stores a report, of the jobs that the caller may read.
#[utoipa::path(post, path = "/reports/{id}/generate", tag = "reports", responses((status = OK, body = DeliveryReport)))]
async fn generate_report(
    caller: Caller<may::ExecuteReport>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(wish): Json<GenerateReport>,
) -> Result<Json<DeliveryReport>> {
    generation::generate(&hub, &caller.actor, &id, &wish).await.map(Json)
}

/// Lists, newest first, the reports that were generated for the caller or of which they may read every job.
#[utoipa::path(
    get, path = "/reports/{id}/stored", tag = "reports", params(ListQuery),
    responses((status = OK, body = Page<ReportHeading>))
)]
async fn list_stored_reports(
    caller: Caller<may::ReadReport>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<ReportHeading>>> {
    stored::list(&hub.store.read(&caller.actor).await?, &id, &query).await.map(Json)
}

/// Gives a stored report.
#[utoipa::path(
    get, path = "/reports/{id}/stored/{number}", tag = "reports", responses((status = OK, body = DeliveryReport))
)]
async fn get_stored_report(
    caller: Caller<may::ReadReport>,
    State(hub): State<Hub>,
    Path((id, number)): Path<(String, i64)>,
) -> Result<Json<DeliveryReport>> {
    stored::get(&hub.store.read(&caller.actor).await?, &id, number).await.map(Json)
}

/// Gives a stored report as a CSV file.
#[utoipa::path(
    get, path = "/reports/{id}/stored/{number}/csv", tag = "reports",
    responses((status = OK, body = String, content_type = "text/csv"))
)]
async fn download_stored_report(
    caller: Caller<may::ReadReport>,
    State(hub): State<Hub>,
    Path((id, number)): Path<(String, i64)>,
) -> Result<Response> {
    let report = stored::get(&hub.store.read(&caller.actor).await?, &id, number).await?;
    Ok(attachment(&table::file_name(&report.heading), spreadsheet::MEDIA_TYPE, table::csv(&report)?.into()))
}

/// Queues an e-mail with a stored report. The definition's deliveries tell what came of it.
#[utoipa::path(post, path = "/reports/{id}/stored/{number}/mail", tag = "reports", responses((status = NO_CONTENT)))]
async fn mail_stored_report(
    caller: Caller<may::ExecuteReport>,
    State(hub): State<Hub>,
    Path((id, number)): Path<(String, i64)>,
    Json(wish): Json<MailReport>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| mailing::on_demand(tx, &hub, &id, number, &wish).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
