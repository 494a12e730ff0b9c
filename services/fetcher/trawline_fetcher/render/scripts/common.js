// The files of this folder, but for form.js, run in one scope before a page's own scripts.

// Pages take these names for things of their own.
const { Map, Set, Text, Element, Event, Promise, scrollTo } = window;
const realTimeout = setTimeout.bind(window);
const pause = (ms) => new Promise((resume) => realTimeout(resume, ms));
const nextTask = scheduler.postTask.bind(scheduler, () => {}, { priority: "user-visible" });

const after = (owner, name, note) => {
  owner[name] = new Proxy(owner[name], {
    apply(real, self, values) {
      const result = Reflect.apply(real, self, values);
      note(self, values, result);
      return result;
    },
  });
};
