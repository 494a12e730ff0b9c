// Fills in a login form, for form_tab.py.

let field;
const isButtonAfterField = (button) =>
  field.compareDocumentPosition(button) & Node.DOCUMENT_POSITION_FOLLOWING &&
  /\p{L}/u.test(button.textContent || button.value) &&
  !/show|forgot/i.test(button.textContent);

window.__trawlineForm = {
  // Says how the field takes its value.
  focus(selector) {
    field = __trawline.roots().map((root) => root.querySelector(selector)).find(Boolean);
    field.focus();
    field.select?.();
    return field.matches("select, [type=hidden], [type=checkbox], [type=radio]") ? "set" : "type";
  },
  set(value) {
    if (field.matches("[type=checkbox], [type=radio]")) return field.checked || field.click();
    field.value = value;
    for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
  },
  // False if the last field has no button to go with it.
  clickSubmit() {
    const buttons = (field.form ?? field.getRootNode()).querySelectorAll("button, [type=submit], [role=button]");
    const own = [...(field.form?.elements ?? [])].filter((each) => each.type === "submit");
    const button = own.find(isButtonAfterField) ?? own[0] ?? [...buttons].find(isButtonAfterField);
    button?.click();
    return Boolean(button);
  },
};
