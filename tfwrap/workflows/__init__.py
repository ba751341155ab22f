"""The jobs that tfwrap does, each joined from the layers below. They return values and print nothing."""
