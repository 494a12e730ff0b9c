"""The dashboard: a Streamlit app that is a client of the API and nothing more."""
