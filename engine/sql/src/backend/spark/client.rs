//! The calls of Spark Connect, in one session.

use std::time::Duration;

use millrace_connect::Waiter;
use prost::Message;
use tonic::client::Grpc;
use tonic::transport::Channel;
use tonic_prost::ProstCodec;

use super::connection::Address;
use super::proto::{
    self, AnalyzeRequest, AnalyzeResponse, Body, ExecuteResponse, First, Pair, Pairs, Plan, Request, TypeKind, User,
};
use super::results::{self, fault};
use crate::dialect::Column;
use crate::fault::{Fault, Result};

/// Only samples and counts come to the engine.
const MAX_ANSWER_BYTES: usize = 32 << 20;
const FAREWELL: Duration = Duration::from_secs(5);

pub struct Client {
    grpc: Grpc<Channel>,
    address: Address,
    session_id: String,
    pub waiter: Waiter,
}

impl Client {
    pub fn connect(address: &Address, waiter: Waiter) -> Result<Self> {
        let channel = waiter.wait(address.endpoint.connect())?.map_err(|error| results::unreachable(&error))?;
        let grpc = Grpc::new(channel).max_decoding_message_size(MAX_ANSWER_BYTES);
        Ok(Self { grpc, address: address.clone(), session_id: uuid::Uuid::new_v4().to_string(), waiter })
    }

    pub fn configure(&mut self, pairs: Vec<(String, String)>) -> Result<()> {
        let pairs = pairs.into_iter().map(|(key, value)| Pair { key, value: Some(value) }).collect();
        let request = self.request(Some(First { first: Some(Pairs { pairs }) }));
        self.waiter.clone().wait(self.call("Config", request))?
    }

    pub fn columns(&mut self, plan: Plan) -> Result<Vec<Column>> {
        let Request::<()> { session_id, user, .. } = self.request(None);
        let request = AnalyzeRequest { session_id, user, schema: Some(First { first: Some(plan) }) };
        let answer: AnalyzeResponse = self.waiter.clone().wait(self.call("AnalyzePlan", request))??;
        match answer.schema.and_then(|schema| schema.first?.kind) {
            Some(TypeKind::Struct(fields)) => Ok(results::columns(&fields)),
            _ => Err(Fault::at("", "Spark has answered without the columns.")),
        }
    }

    /// The answers that hold rows or a checkpoint.
    pub fn execute(&mut self, plan: Plan) -> Result<Vec<ExecuteResponse>> {
        let (request, waiter) = (self.request(Some(plan)), self.waiter.clone());
        waiter.wait(async {
            let (request, path) = self.ready("ExecutePlan", request).await?;
            let answer = self.grpc.server_streaming(request, path, ProstCodec::default()).await;
            let (mut stream, mut answers, mut bytes) = (answer.map_err(fault)?.into_inner(), Vec::new(), 0);
            while let Some::<ExecuteResponse>(answer) = stream.message().await.map_err(fault)? {
                bytes += answer.encoded_len();
                if bytes > MAX_ANSWER_BYTES {
                    return Err(Fault::at(
                        "",
                        format!("The rows are over {} MiB. Ask for fewer.", MAX_ANSWER_BYTES >> 20),
                    ));
                }
                answers.extend((answer != ExecuteResponse::default()).then_some(answer));
            }
            Ok(answers)
        })?
    }

    pub fn interrupt(&mut self) {
        let Request::<()> { session_id, user, .. } = self.request(None);
        self.tell("Interrupt", proto::InterruptRequest { session_id, user, interrupt_type: proto::INTERRUPT_ALL });
    }

    /// Its views and its checkpoints go with the session.
    pub fn release(&mut self) {
        self.tell("ReleaseSession", self.request::<()>(None));
    }

    fn tell(&mut self, method: &str, request: impl Message + 'static) {
        let waiter = self.waiter.clone();
        let _ = waiter.wait(async { tokio::time::timeout(FAREWELL, self.call::<()>(method, request)).await });
    }

    fn request<T: Body>(&self, body: Option<T>) -> Request<T> {
        Request { session_id: self.session_id.clone(), user: Some(User { user_id: self.address.user.clone() }), body }
    }

    async fn call<T: Body + 'static>(&mut self, method: &str, request: impl Message + 'static) -> Result<T> {
        let (request, path) = self.ready(method, request).await?;
        Ok(self.grpc.unary(request, path, ProstCodec::default()).await.map_err(fault)?.into_inner())
    }

    async fn ready<T>(&mut self, method: &str, message: T) -> Result<(tonic::Request<T>, http::uri::PathAndQuery)> {
        self.grpc.ready().await.map_err(|error| results::unreachable(&error))?;
        let mut request = tonic::Request::new(message);
        *request.metadata_mut() = self.address.headers.clone();
        Ok((
            request,
            format!("/spark.connect.SparkConnectService/{method}").parse().expect("a method's name is a word"),
        ))
    }
}
