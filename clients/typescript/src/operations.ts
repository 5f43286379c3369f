// Generated from docs/openapi.json by `make clients`. Do not edit.

import { withEventIds } from "./events.js";
import type { Body, Header, Query, Reply } from "./shapes.js";
import { type CallOptions, segment, Transport, type Upload } from "./transport.js";

export class Operations extends Transport {
  /** Predict a person's ratings. `POST /v1/predictions` */
  async predict(body: Body<"predict">, options?: CallOptions): Promise<Reply<"predict">> {
    return this.send({ method: "POST", path: `/v1/predictions`, body, repeatable: true }, options);
  }

  /** Choose what to ask a person next. `POST /v1/questions` */
  async ask(body: Body<"ask">, options?: CallOptions): Promise<Reply<"ask">> {
    return this.send({ method: "POST", path: `/v1/questions`, body, repeatable: true }, options);
  }

  /** Recommend items to a person. `POST /v1/recommendations` */
  async recommend(body: Body<"recommend">, options?: CallOptions): Promise<Reply<"recommend">> {
    return this.send({ method: "POST", path: `/v1/recommendations`, body, repeatable: true }, options);
  }

  /** Rank authors, brands or categories. `POST /v1/segments` */
  async rankSegments(body: Body<"rank_segments">, options?: CallOptions): Promise<Reply<"rank_segments">> {
    return this.send({ method: "POST", path: `/v1/segments`, body, repeatable: true }, options);
  }

  /** Find items like an item or a cart. `POST /v1/similar-items` */
  async findSimilar(body: Body<"find_similar">, options?: CallOptions): Promise<Reply<"find_similar">> {
    return this.send({ method: "POST", path: `/v1/similar-items`, body, repeatable: true }, options);
  }

  /** List what a person may buy again. `POST /v1/buy-again` */
  async buyAgain(body: Body<"buy_again">, options?: CallOptions): Promise<Reply<"buy_again">> {
    return this.send({ method: "POST", path: `/v1/buy-again`, body, repeatable: true }, options);
  }

  /** List the categories. `GET /v1/categories` */
  async listCategories(query?: Query<"list_categories">, options?: CallOptions): Promise<Reply<"list_categories">> {
    return this.send({ method: "GET", path: `/v1/categories`, query, repeatable: true }, options);
  }

  /** Get a placement's list. `POST /v1/placements/{name}` */
  async getPlacementList(name: string | number, body: Body<"get_placement_list">, options?: CallOptions): Promise<Reply<"get_placement_list">> {
    return this.send({ method: "POST", path: `/v1/placements/${segment(name)}`, body, repeatable: true }, options);
  }

  /** Get the rows of a page. `POST /v1/pages` */
  async getPage(body: Body<"get_page">, options?: CallOptions): Promise<Reply<"get_page">> {
    return this.send({ method: "POST", path: `/v1/pages`, body, repeatable: true }, options);
  }

  /** Search the catalogue. `POST /v1/search` */
  async search(body: Body<"search">, options?: CallOptions): Promise<Reply<"search">> {
    return this.send({ method: "POST", path: `/v1/search`, body, repeatable: false }, options);
  }

  /** List or search items. `GET /v1/items` */
  async searchItems(query?: Query<"search_items">, options?: CallOptions): Promise<Reply<"search_items">> {
    return this.send({ method: "GET", path: `/v1/items`, query, repeatable: true }, options);
  }

  /** Add or replace many items. `POST /v1/items` */
  async writeItems(body: Body<"write_items">, options?: CallOptions): Promise<Reply<"write_items">> {
    return this.send({ method: "POST", path: `/v1/items`, body, repeatable: true }, options);
  }

  /** Change parts of many items. `PATCH /v1/items` */
  async patchItems(body: Body<"patch_items">, options?: CallOptions): Promise<Reply<"patch_items">> {
    return this.send({ method: "PATCH", path: `/v1/items`, body, repeatable: true }, options);
  }

  /** Add events. `POST /v1/events` */
  async writeEvents(body: Body<"write_events">, options?: CallOptions): Promise<Reply<"write_events">> {
    return this.send({ method: "POST", path: `/v1/events`, body: withEventIds(body), repeatable: true }, options);
  }

  /** List a user's events. `GET /v1/events` */
  async listEvents(query: Query<"list_events">, options?: CallOptions): Promise<Reply<"list_events">> {
    return this.send({ method: "GET", path: `/v1/events`, query, repeatable: true }, options);
  }

  /** Delete a user's events. `DELETE /v1/events` */
  async deleteEvents(query: Query<"delete_events">, options?: CallOptions): Promise<Reply<"delete_events">> {
    return this.send({ method: "DELETE", path: `/v1/events`, query, repeatable: true }, options);
  }

  /** List what is trending. `POST /v1/trending` */
  async listTrending(body: Body<"list_trending">, options?: CallOptions): Promise<Reply<"list_trending">> {
    return this.send({ method: "POST", path: `/v1/trending`, body, repeatable: true }, options);
  }

  /** Start a questionnaire. `POST /v1/questionnaires` */
  async startQuestionnaire(body?: Body<"start_questionnaire">, options?: CallOptions): Promise<Reply<"start_questionnaire">> {
    return this.send({ method: "POST", path: `/v1/questionnaires`, body, repeatable: false }, options);
  }

  /** Resume a questionnaire. `GET /v1/questionnaires/{id}` */
  async readQuestionnaire(id: string | number, options?: CallOptions): Promise<Reply<"read_questionnaire">> {
    return this.send({ method: "GET", path: `/v1/questionnaires/${segment(id)}`, repeatable: true }, options);
  }

  /** Delete a questionnaire. `DELETE /v1/questionnaires/{id}` */
  async deleteQuestionnaire(id: string | number, options?: CallOptions): Promise<Reply<"delete_questionnaire">> {
    return this.send({ method: "DELETE", path: `/v1/questionnaires/${segment(id)}`, repeatable: true }, options);
  }

  /** Answer, pick, or name interests. `POST /v1/questionnaires/{id}/answers` */
  async answerQuestionnaire(id: string | number, body: Body<"answer_questionnaire">, options?: CallOptions): Promise<Reply<"answer_questionnaire">> {
    return this.send({ method: "POST", path: `/v1/questionnaires/${segment(id)}/answers`, body, repeatable: true }, options);
  }

  /** Undo an answer. `DELETE /v1/questionnaires/{id}/answers/{item}` */
  async undoAnswer(id: string | number, item: string | number, options?: CallOptions): Promise<Reply<"undo_answer">> {
    return this.send({ method: "DELETE", path: `/v1/questionnaires/${segment(id)}/answers/${segment(item)}`, repeatable: true }, options);
  }

  /** Undo a screen of covers. `DELETE /v1/questionnaires/{id}/screens/{number}` */
  async undoScreen(id: string | number, number: number, query?: Query<"undo_screen">, options?: CallOptions): Promise<Reply<"undo_screen">> {
    return this.send({ method: "DELETE", path: `/v1/questionnaires/${segment(id)}/screens/${segment(number)}`, query, repeatable: true }, options);
  }

  /** Undo the interests. `DELETE /v1/questionnaires/{id}/interests` */
  async undoInterests(id: string | number, options?: CallOptions): Promise<Reply<"undo_interests">> {
    return this.send({ method: "DELETE", path: `/v1/questionnaires/${segment(id)}/interests`, repeatable: true }, options);
  }

  /** List the categories to choose from. `GET /v1/questionnaires/{id}/categories` */
  async listQuestionnaireCategories(id: string | number, query?: Query<"list_questionnaire_categories">, options?: CallOptions): Promise<Reply<"list_questionnaire_categories">> {
    return this.send({ method: "GET", path: `/v1/questionnaires/${segment(id)}/categories`, query, repeatable: true }, options);
  }

  /** Recommend from answers. `GET /v1/questionnaires/{id}/recommendations` */
  async recommendFromQuestionnaire(id: string | number, query?: Query<"recommend_from_questionnaire">, options?: CallOptions): Promise<Reply<"recommend_from_questionnaire">> {
    return this.send({ method: "GET", path: `/v1/questionnaires/${segment(id)}/recommendations`, query, repeatable: true }, options);
  }

  /** Search for an item to rate. `GET /v1/questionnaires/{id}/items` */
  async searchQuestionnaireItems(id: string | number, query?: Query<"search_questionnaire_items">, options?: CallOptions): Promise<Reply<"search_questionnaire_items">> {
    return this.send({ method: "GET", path: `/v1/questionnaires/${segment(id)}/items`, query, repeatable: true }, options);
  }

  /** Link a questionnaire to a user. `PUT /v1/questionnaires/{id}/user` */
  async linkQuestionnaire(id: string | number, body: Body<"link_questionnaire">, options?: CallOptions): Promise<Reply<"link_questionnaire">> {
    return this.send({ method: "PUT", path: `/v1/questionnaires/${segment(id)}/user`, body, repeatable: true }, options);
  }

  /** Replace a questionnaire's token. `POST /v1/questionnaires/{id}/token` */
  async replaceToken(id: string | number, options?: CallOptions): Promise<Reply<"replace_token">> {
    return this.send({ method: "POST", path: `/v1/questionnaires/${segment(id)}/token`, repeatable: false }, options);
  }

  /** Add, change or delete ratings. `POST /v1/ratings` */
  async writeRatings(body: Body<"write_ratings">, options?: CallOptions): Promise<Reply<"write_ratings">> {
    return this.send({ method: "POST", path: `/v1/ratings`, body, repeatable: true }, options);
  }

  /** Export all that is stored of a person. `GET /v1/users/{id}/export` */
  async exportUser(id: string | number, options?: CallOptions): Promise<Reply<"export_user">> {
    return this.send({ method: "GET", path: `/v1/users/${segment(id)}/export`, repeatable: true }, options);
  }

  /** Read what is stored about a user. `GET /v1/users/{id}` */
  async readUser(id: string | number, options?: CallOptions): Promise<Reply<"read_user">> {
    return this.send({ method: "GET", path: `/v1/users/${segment(id)}`, repeatable: true }, options);
  }

  /** Erase a user. `DELETE /v1/users/{id}` */
  async eraseUser(id: string | number, options?: CallOptions): Promise<Reply<"erase_user">> {
    return this.send({ method: "DELETE", path: `/v1/users/${segment(id)}`, repeatable: true }, options);
  }

  /** Replace a user's traits. `PUT /v1/users/{id}/traits` */
  async putTraits(id: string | number, body: Body<"put_traits">, options?: CallOptions): Promise<Reply<"put_traits">> {
    return this.send({ method: "PUT", path: `/v1/users/${segment(id)}/traits`, body, repeatable: true }, options);
  }

  /** Change some of a user's traits. `PATCH /v1/users/{id}/traits` */
  async patchTraits(id: string | number, body: Body<"patch_traits">, options?: CallOptions): Promise<Reply<"patch_traits">> {
    return this.send({ method: "PATCH", path: `/v1/users/${segment(id)}/traits`, body, repeatable: true }, options);
  }

  /** Merge a user into another. `POST /v1/user-merges` */
  async mergeUsers(body: Body<"merge_users">, options?: CallOptions): Promise<Reply<"merge_users">> {
    return this.send({ method: "POST", path: `/v1/user-merges`, body, repeatable: true }, options);
  }

  /** Make a token for a visitor's browser. `POST /v1/visitor-tokens` */
  async createVisitorToken(body: Body<"create_visitor_token">, options?: CallOptions): Promise<Reply<"create_visitor_token">> {
    return this.send({ method: "POST", path: `/v1/visitor-tokens`, body, repeatable: true }, options);
  }

  /** End tokens. `DELETE /v1/visitor-tokens` */
  async endVisitorTokens(query?: Query<"end_visitor_tokens">, options?: CallOptions): Promise<Reply<"end_visitor_tokens">> {
    return this.send({ method: "DELETE", path: `/v1/visitor-tokens`, query, repeatable: true }, options);
  }

  /** Read the rating scale. `GET /v1/admin/scale` */
  async readScale(options?: CallOptions): Promise<Reply<"read_scale">> {
    return this.send({ method: "GET", path: `/v1/admin/scale`, repeatable: true }, options);
  }

  /** Set the rating scale. `PUT /v1/admin/scale` */
  async putScale(body: Body<"put_scale">, options?: CallOptions): Promise<Reply<"put_scale">> {
    return this.send({ method: "PUT", path: `/v1/admin/scale`, body, repeatable: true }, options);
  }

  /** List the types of events. `GET /v1/admin/event-types` */
  async listEventTypes(options?: CallOptions): Promise<Reply<"list_event_types">> {
    return this.send({ method: "GET", path: `/v1/admin/event-types`, repeatable: true }, options);
  }

  /** Say what a type of event means. `PUT /v1/admin/event-types/{type}` */
  async putEventType(type: string | number, body: Body<"put_event_type">, options?: CallOptions): Promise<Reply<"put_event_type">> {
    return this.send({ method: "PUT", path: `/v1/admin/event-types/${segment(type)}`, body, repeatable: true }, options);
  }

  /** List the placements. `GET /v1/admin/placements` */
  async listPlacements(options?: CallOptions): Promise<Reply<"list_placements">> {
    return this.send({ method: "GET", path: `/v1/admin/placements`, repeatable: true }, options);
  }

  /** Define a placement. `PUT /v1/admin/placements/{name}` */
  async putPlacement(name: string | number, body: Body<"put_placement">, options?: CallOptions): Promise<Reply<"put_placement">> {
    return this.send({ method: "PUT", path: `/v1/admin/placements/${segment(name)}`, body, repeatable: true }, options);
  }

  /** Read a placement. `GET /v1/admin/placements/{name}` */
  async readPlacement(name: string | number, options?: CallOptions): Promise<Reply<"read_placement">> {
    return this.send({ method: "GET", path: `/v1/admin/placements/${segment(name)}`, repeatable: true }, options);
  }

  /** Delete a placement. `DELETE /v1/admin/placements/{name}` */
  async deletePlacement(name: string | number, options?: CallOptions): Promise<Reply<"delete_placement">> {
    return this.send({ method: "DELETE", path: `/v1/admin/placements/${segment(name)}`, repeatable: true }, options);
  }

  /** See how a placement's variants are doing. `GET /v1/admin/placements/{name}/report` */
  async readPlacementReport(name: string | number, query?: Query<"read_placement_report">, options?: CallOptions): Promise<Reply<"read_placement_report">> {
    return this.send({ method: "GET", path: `/v1/admin/placements/${segment(name)}/report`, query, repeatable: true }, options);
  }

  /** Estimate how long an experiment would take. `POST /v1/admin/placements/{name}/estimates` */
  async estimateExperiment(name: string | number, body: Body<"estimate_experiment">, options?: CallOptions): Promise<Reply<"estimate_experiment">> {
    return this.send({ method: "POST", path: `/v1/admin/placements/${segment(name)}/estimates`, body, repeatable: true }, options);
  }

  /** Give everyone one variant. `POST /v1/admin/placements/{name}/rollout` */
  async rollOutVariant(name: string | number, body: Body<"roll_out_variant">, options?: CallOptions): Promise<Reply<"roll_out_variant">> {
    return this.send({ method: "POST", path: `/v1/admin/placements/${segment(name)}/rollout`, body, repeatable: false }, options);
  }

  /** Try a definition. `POST /v1/admin/placement-previews` */
  async previewPlacement(body: Body<"preview_placement">, options?: CallOptions): Promise<Reply<"preview_placement">> {
    return this.send({ method: "POST", path: `/v1/admin/placement-previews`, body, repeatable: true }, options);
  }

  /** Read the synonyms. `GET /v1/admin/synonyms` */
  async readSynonyms(options?: CallOptions): Promise<Reply<"read_synonyms">> {
    return this.send({ method: "GET", path: `/v1/admin/synonyms`, repeatable: true }, options);
  }

  /** Replace the synonyms. `PUT /v1/admin/synonyms` */
  async putSynonyms(body: Body<"put_synonyms">, options?: CallOptions): Promise<Reply<"put_synonyms">> {
    return this.send({ method: "PUT", path: `/v1/admin/synonyms`, body, repeatable: true }, options);
  }

  /** List the queries that found nothing. `GET /v1/admin/missed-searches` */
  async listMissedSearches(query?: Query<"list_missed_searches">, options?: CallOptions): Promise<Reply<"list_missed_searches">> {
    return this.send({ method: "GET", path: `/v1/admin/missed-searches`, query, repeatable: true }, options);
  }

  /** List the items' attributes. `GET /v1/admin/attributes` */
  async listAttributes(query?: Query<"list_attributes">, options?: CallOptions): Promise<Reply<"list_attributes">> {
    return this.send({ method: "GET", path: `/v1/admin/attributes`, query, repeatable: true }, options);
  }

  /** List an attribute's values. `GET /v1/admin/attribute-values` */
  async listAttributeValues(query: Query<"list_attribute_values">, options?: CallOptions): Promise<Reply<"list_attribute_values">> {
    return this.send({ method: "GET", path: `/v1/admin/attribute-values`, query, repeatable: true }, options);
  }

  /** Count the items that a filter or a rule matches. `POST /v1/admin/item-counts` */
  async countMatchingItems(body: Body<"count_matching_items">, options?: CallOptions): Promise<Reply<"count_matching_items">> {
    return this.send({ method: "POST", path: `/v1/admin/item-counts`, body, repeatable: false }, options);
  }

  /** Add or replace an item. `PUT /v1/items/{id}` */
  async putItem(id: string | number, body: Body<"put_item">, options?: CallOptions): Promise<Reply<"put_item">> {
    return this.send({ method: "PUT", path: `/v1/items/${segment(id)}`, body, repeatable: true }, options);
  }

  /** Change parts of an item. `PATCH /v1/items/{id}` */
  async patchItem(id: string | number, body: Body<"patch_item">, options?: CallOptions): Promise<Reply<"patch_item">> {
    return this.send({ method: "PATCH", path: `/v1/items/${segment(id)}`, body, repeatable: true }, options);
  }

  /** Read an item. `GET /v1/items/{id}` */
  async readItem(id: string | number, options?: CallOptions): Promise<Reply<"read_item">> {
    return this.send({ method: "GET", path: `/v1/items/${segment(id)}`, repeatable: true }, options);
  }

  /** Delete an item. `DELETE /v1/items/{id}` */
  async deleteItem(id: string | number, options?: CallOptions): Promise<Reply<"delete_item">> {
    return this.send({ method: "DELETE", path: `/v1/items/${segment(id)}`, repeatable: true }, options);
  }

  /** List imports. `GET /v1/admin/imports` */
  async listImports(query?: Query<"list_imports">, options?: CallOptions): Promise<Reply<"list_imports">> {
    return this.send({ method: "GET", path: `/v1/admin/imports`, query, repeatable: true }, options);
  }

  /** Import a file. `POST /v1/admin/imports` */
  async uploadFile(file: Upload, query: Query<"upload_file">, options?: CallOptions): Promise<Reply<"upload_file">> {
    return this.send({ method: "POST", path: `/v1/admin/imports`, file, query, repeatable: false }, options);
  }

  /** Take back the events that an import added. `POST /v1/admin/imports/{id}/undo` */
  async undoImport(id: string | number, options?: CallOptions): Promise<Reply<"undo_import">> {
    return this.send({ method: "POST", path: `/v1/admin/imports/${segment(id)}/undo`, repeatable: true }, options);
  }

  /** Import the file of a dry run or a failed job. `POST /v1/admin/imports/{id}/confirm` */
  async confirmImport(id: string | number, body?: Body<"confirm_import">, options?: CallOptions): Promise<Reply<"confirm_import">> {
    return this.send({ method: "POST", path: `/v1/admin/imports/${segment(id)}/confirm`, body, repeatable: false }, options);
  }

  /** Fetch the rows that an import skipped. `GET /v1/admin/imports/{id}/rejects` */
  async readRejects(id: string | number, options?: CallOptions): Promise<Reply<"read_rejects">> {
    return this.send({ method: "GET", path: `/v1/admin/imports/${segment(id)}/rejects`, text: true, repeatable: true }, options);
  }

  /** List the feeds. `GET /v1/admin/feeds` */
  async listFeeds(options?: CallOptions): Promise<Reply<"list_feeds">> {
    return this.send({ method: "GET", path: `/v1/admin/feeds`, repeatable: true }, options);
  }

  /** Define a feed. `PUT /v1/admin/feeds/{name}` */
  async putFeed(name: string | number, body: Body<"put_feed">, options?: CallOptions): Promise<Reply<"put_feed">> {
    return this.send({ method: "PUT", path: `/v1/admin/feeds/${segment(name)}`, body, repeatable: true }, options);
  }

  /** Read a feed. `GET /v1/admin/feeds/{name}` */
  async readFeed(name: string | number, options?: CallOptions): Promise<Reply<"read_feed">> {
    return this.send({ method: "GET", path: `/v1/admin/feeds/${segment(name)}`, repeatable: true }, options);
  }

  /** Delete a feed. `DELETE /v1/admin/feeds/{name}` */
  async deleteFeed(name: string | number, options?: CallOptions): Promise<Reply<"delete_feed">> {
    return this.send({ method: "DELETE", path: `/v1/admin/feeds/${segment(name)}`, repeatable: true }, options);
  }

  /** Fetch a feed now. `POST /v1/admin/feeds/{name}/run` */
  async runFeed(name: string | number, options?: CallOptions): Promise<Reply<"run_feed">> {
    return this.send({ method: "POST", path: `/v1/admin/feeds/${segment(name)}/run`, repeatable: false }, options);
  }

  /** Take Segment's or RudderStack's messages. `POST /v1/sources/segment` */
  async writeSegmentMessages(body: Body<"write_segment_messages">, options?: CallOptions): Promise<Reply<"write_segment_messages">> {
    return this.send({ method: "POST", path: `/v1/sources/segment`, body, repeatable: true }, options);
  }

  /** Train a new model. `POST /v1/admin/retrain` */
  async retrain(body?: Body<"retrain">, options?: CallOptions): Promise<Reply<"retrain">> {
    return this.send({ method: "POST", path: `/v1/admin/retrain`, body, repeatable: false }, options);
  }

  /** List model versions. `GET /v1/admin/models` */
  async listModels(options?: CallOptions): Promise<Reply<"list_models">> {
    return this.send({ method: "GET", path: `/v1/admin/models`, repeatable: true }, options);
  }

  /** See a version, and what it learned. `GET /v1/admin/models/{version}` */
  async readModel(version: number, options?: CallOptions): Promise<Reply<"read_model">> {
    return this.send({ method: "GET", path: `/v1/admin/models/${segment(version)}`, repeatable: true }, options);
  }

  /** Activate a version, or roll back. `POST /v1/admin/models/{version}/activate` */
  async activateModel(version: number, options?: CallOptions): Promise<Reply<"activate_model">> {
    return this.send({ method: "POST", path: `/v1/admin/models/${segment(version)}/activate`, repeatable: true }, options);
  }

  /** Find who most wants some items. `POST /v1/admin/audiences` */
  async findAudience(body: Body<"find_audience">, options?: CallOptions): Promise<Reply<"find_audience">> {
    return this.send({ method: "POST", path: `/v1/admin/audiences`, body, repeatable: false }, options);
  }

  /** Read an audience. `GET /v1/admin/audiences/{id}` */
  async readAudience(id: string | number, query?: Query<"read_audience">, options?: CallOptions): Promise<Reply<"read_audience">> {
    return this.send({ method: "GET", path: `/v1/admin/audiences/${segment(id)}`, query, repeatable: true }, options);
  }

  /** Fetch an audience as CSV. `GET /v1/admin/audiences/{id}/file` */
  async readAudienceFile(id: string | number, options?: CallOptions): Promise<Reply<"read_audience_file">> {
    return this.send({ method: "GET", path: `/v1/admin/audiences/${segment(id)}/file`, text: true, repeatable: true }, options);
  }

  /** List jobs. `GET /v1/admin/jobs` */
  async listJobs(query?: Query<"list_jobs">, options?: CallOptions): Promise<Reply<"list_jobs">> {
    return this.send({ method: "GET", path: `/v1/admin/jobs`, query, repeatable: true }, options);
  }

  /** Follow a job. `GET /v1/admin/jobs/{id}` */
  async readJob(id: string | number, options?: CallOptions): Promise<Reply<"read_job">> {
    return this.send({ method: "GET", path: `/v1/admin/jobs/${segment(id)}`, repeatable: true }, options);
  }

  /** Cancel a job. `POST /v1/admin/jobs/{id}/cancel` */
  async cancelJob(id: string | number, options?: CallOptions): Promise<Reply<"cancel_job">> {
    return this.send({ method: "POST", path: `/v1/admin/jobs/${segment(id)}/cancel`, repeatable: false }, options);
  }

  /** See how things stand. `GET /v1/admin/overview` */
  async readOverview(options?: CallOptions): Promise<Reply<"read_overview">> {
    return this.send({ method: "GET", path: `/v1/admin/overview`, repeatable: true }, options);
  }

  /** See how questionnaires go. `GET /v1/admin/onboarding` */
  async readOnboardingFigures(query?: Query<"read_onboarding_figures">, options?: CallOptions): Promise<Reply<"read_onboarding_figures">> {
    return this.send({ method: "GET", path: `/v1/admin/onboarding`, query, repeatable: true }, options);
  }

  /** Count events by day and type. `GET /v1/admin/event-days` */
  async countEventsByDay(query?: Query<"count_events_by_day">, options?: CallOptions): Promise<Reply<"count_events_by_day">> {
    return this.send({ method: "GET", path: `/v1/admin/event-days`, query, repeatable: true }, options);
  }

  /** Read the retraining schedule. `GET /v1/admin/schedule` */
  async readSchedule(options?: CallOptions): Promise<Reply<"read_schedule">> {
    return this.send({ method: "GET", path: `/v1/admin/schedule`, repeatable: true }, options);
  }

  /** Pause the schedule. `POST /v1/admin/schedule/pause` */
  async pauseSchedule(options?: CallOptions): Promise<Reply<"pause_schedule">> {
    return this.send({ method: "POST", path: `/v1/admin/schedule/pause`, repeatable: true }, options);
  }

  /** Resume the schedule. `POST /v1/admin/schedule/resume` */
  async resumeSchedule(options?: CallOptions): Promise<Reply<"resume_schedule">> {
    return this.send({ method: "POST", path: `/v1/admin/schedule/resume`, repeatable: true }, options);
  }

  /** Find what is wrong. `GET /v1/admin/checks` */
  async listChecks(options?: CallOptions): Promise<Reply<"list_checks">> {
    return this.send({ method: "GET", path: `/v1/admin/checks`, repeatable: true }, options);
  }

  /** See whose key this is. `GET /v1/admin/me` */
  async readKeyHolder(options?: CallOptions): Promise<Reply<"read_key_holder">> {
    return this.send({ method: "GET", path: `/v1/admin/me`, repeatable: true }, options);
  }

  /** List the keys. `GET /v1/admin/keys` */
  async listKeys(options?: CallOptions): Promise<Reply<"list_keys">> {
    return this.send({ method: "GET", path: `/v1/admin/keys`, repeatable: true }, options);
  }

  /** Make a key. `POST /v1/admin/keys` */
  async addKey(body: Body<"add_key">, options?: CallOptions): Promise<Reply<"add_key">> {
    return this.send({ method: "POST", path: `/v1/admin/keys`, body, repeatable: false }, options);
  }

  /** Remove a key. `DELETE /v1/admin/keys/{id}` */
  async removeKey(id: string | number, options?: CallOptions): Promise<Reply<"remove_key">> {
    return this.send({ method: "DELETE", path: `/v1/admin/keys/${segment(id)}`, repeatable: true }, options);
  }

  /** See who changed what. `GET /v1/admin/changes` */
  async listChanges(query?: Query<"list_changes">, options?: CallOptions): Promise<Reply<"list_changes">> {
    return this.send({ method: "GET", path: `/v1/admin/changes`, query, repeatable: true }, options);
  }

  /** Put a placement back. `POST /v1/admin/changes/{id}/revert` */
  async revertChange(id: number, body?: Body<"revert_change">, options?: CallOptions): Promise<Reply<"revert_change">> {
    return this.send({ method: "POST", path: `/v1/admin/changes/${segment(id)}/revert`, body, repeatable: false }, options);
  }

  /** Is the process alive?. `GET /healthz` */
  async health(options?: CallOptions): Promise<Reply<"health">> {
    return this.send({ method: "GET", path: `/healthz`, repeatable: true }, options);
  }

  /** Has the process loaded what the database holds?. `GET /readyz` */
  async readiness(options?: CallOptions): Promise<Reply<"readiness">> {
    return this.send({ method: "GET", path: `/readyz`, repeatable: true }, options);
  }

  /** Read the metrics. `GET /metrics` */
  async readMetrics(options?: CallOptions): Promise<Reply<"read_metrics">> {
    return this.send({ method: "GET", path: `/metrics`, text: true, repeatable: true }, options);
  }
}
