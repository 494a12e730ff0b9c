import { createApp, h, ref, watchEffect } from "vue";
import { RouterLink, RouterView, createRouter, createWebHashHistory } from "vue-router";

const load = async (name) => (await fetch(`/data/${name}.json`)).json();

const Article = {
  props: { name: { default: "home" } },
  setup(props) {
    const article = ref(null);
    watchEffect(async () => {
      article.value = await load(props.name);
      document.title = article.value.title;
    });
    const section = ({ heading, text }) => h("section", [h("h2", heading), h("p", text)]);
    return () =>
      article.value && h("article", [h("h1", article.value.title), article.value.sections.map(section)]);
  },
};

const App = {
  setup() {
    const menu = ref([]);
    load("menu").then((items) => (menu.value = items));
    const link = ({ name, title }) => h(RouterLink, { to: `/pages/${name}` }, () => `${title} `);
    return () => [h("nav", menu.value.map(link)), h("main", h(RouterView))];
  },
};

const routes = [
  { path: "/", component: Article },
  { path: "/pages/:name", component: Article, props: true },
];
createApp(App).use(createRouter({ history: createWebHashHistory(), routes })).mount("#app");
