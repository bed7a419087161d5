use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use api::{Environment, Error, MINI_CC, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ResourceContents, ResourceUpdatedNotificationParam, ServerCapabilities,
    ServerConfig, SubscribeRequestParams, SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use tokio::sync::{Mutex, OnceCell};
use tokio::task::JoinHandle;

use crate::interpreter::Interpreter;
use crate::language::Language;
use crate::places::Places;
use crate::run::Run;
use crate::watch::FolderWatch;
use crate::{execute, folder};

type Context = RequestContext<RoleServer>;

pub struct MiniCc {
    places: Places,
    settings: config::MiniCc,
    env: Environment,
    sandbox_proven: OnceCell<()>,
    interpreters: Mutex<HashMap<Language, Arc<Interpreter>>>,
    /// The task behind `resources/subscribe`.
    subscription: Mutex<Option<JoinHandle<()>>>,
}

impl MiniCc {
    pub fn new(places: Places, settings: config::MiniCc, env: Environment) -> Self {
        Self {
            places,
            settings,
            env,
            sandbox_proven: OnceCell::new(),
            interpreters: Mutex::default(),
            subscription: Mutex::default(),
        }
    }

    async fn execute(
        &self,
        request: CallToolRequestParams,
        context: &Context,
    ) -> Result<CallToolResult> {
        let arguments = execute::Arguments::parse(request.arguments)?;
        let (language, timeout) = (arguments.language, arguments.timeout()?);
        let workdir = self.places.open_workdir(&self.settings)?;
        self.sandbox_proven.get_or_try_init(sandbox::self_test).await?;
        let interpreter = self.interpreter(language, &workdir).await?;
        let run = Run {
            language,
            code: &arguments.code,
            timeout,
            interpreter: &interpreter,
            workdir: &workdir,
            places: &self.places,
        };
        Ok(execute::result(&run.perform(context.ct.cancelled()).await?, timeout))
    }

    async fn interpreter(&self, language: Language, workdir: &Path) -> Result<Arc<Interpreter>> {
        let mut known = self.interpreters.lock().await;
        if !known.get(&language).is_some_and(|interpreter| interpreter.program.exists()) {
            known.insert(language, Interpreter::find(language, &self.env, workdir).await?.into());
        }
        Ok(known[&language].clone())
    }

    fn watch(&self) -> Result<FolderWatch, ErrorData> {
        self.places
            .open_workdir(&self.settings)
            .and_then(|folder| FolderWatch::new(&folder))
            .map_err(protocol_error)
    }
}

impl ServerHandler for MiniCc {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_resources()
            .enable_resources_subscribe();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new(MINI_CC, api::version().to_string()))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(vec![execute::tool()]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.name != execute::NAME {
            let cause = format!("mini-cc has no tool called {}.", request.name);
            return Err(protocol_error(Error::invalid(cause, "List its tools.")));
        }
        Ok(self
            .execute(request, &context)
            .await
            .unwrap_or_else(|error| execute::failure(&error))
            .into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(vec![folder::resource()]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        check_uri(&request.uri)?;
        let listing =
            self.places.open_workdir(&self.settings).and_then(|workdir| folder::listing(&workdir));
        let contents =
            ResourceContents::text(listing.map_err(protocol_error)?.to_string(), folder::URI);
        Ok(ReadResourceResult::new(vec![contents.with_mime_type("application/json")]).into())
    }

    async fn subscribe(
        &self,
        request: SubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        check_uri(&request.uri)?;
        let mut watch = self.watch()?;
        self.subscription.lock().await.get_or_insert_with(|| {
            tokio::spawn(async move {
                loop {
                    watch.changed().await;
                    let _ = context
                        .peer
                        .notify_resource_updated(ResourceUpdatedNotificationParam::new(folder::URI))
                        .await;
                }
            })
        });
        Ok(())
    }

    async fn unsubscribe(
        &self,
        request: UnsubscribeRequestParams,
        _: Context,
    ) -> Result<(), ErrorData> {
        check_uri(&request.uri)?;
        self.subscription.lock().await.take().inspect(|task| task.abort());
        Ok(())
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().resource_subscription(folder::URI).build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut watch = self.watch()?;
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                // The sink refuses a URI that this listen did not ask for.
                () = watch.changed() => drop(context.sink().notify_resource_updated(folder::URI).await),
            }
        }
    }
}

fn check_uri(uri: &str) -> Result<(), ErrorData> {
    let unknown = || {
        ErrorData::resource_not_found(
            format!("mini-cc has no resource {uri}. List its resources."),
            None,
        )
    };
    (uri == folder::URI).then_some(()).ok_or_else(unknown)
}

fn protocol_error(error: Error) -> ErrorData {
    let make = if error.code == api::Code::InvalidInput {
        ErrorData::invalid_params
    } else {
        ErrorData::internal_error
    };
    make(error.to_string(), Some(json!(error)))
}
