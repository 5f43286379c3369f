// Served as /embed/v1.js. Defines <foretaste-questionnaire>, from a classic or a module script tag.
{
  const element = "../static/web/widget/element.js";
  // A classic script from another origin cannot import by a relative address.
  import(document.currentScript ? new URL(element, document.currentScript.src).href : element);
}
